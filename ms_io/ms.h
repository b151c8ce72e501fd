/* Measurement Sets, through casacore's tables. No exception leaves these functions. */
#ifndef VIC_MS_IO_MS_H
#define VIC_MS_IO_MS_H

#ifdef __cplusplus
extern "C" {
#endif

#include "visibility/source.h"

/* Opens `path` read-only and without locks. `datacolumn` is "data", "model", or "corrected", which
   falls back to DATA and is what NULL or "" means. */
vic_status vic_ms_open(const char *path, const char *datacolumn, vic_source **source,
                       vic_error *error);

/* Drains `source`, which must list its stations, into the new folder `path`, with the signs of
   visibility/export.h. After a failure the caller removes what is there. */
vic_status vic_ms_write(const char *path, vic_source *source, vic_error *error);

#ifdef __cplusplus
}
#endif

#endif
