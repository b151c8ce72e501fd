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

/* MODEL_DATA of a source from vic_ms_open, which may go on reading meanwhile. */
typedef struct vic_model_column vic_model_column;

/* Whether it could be written, without touching anything. */
vic_status vic_model_column_check(vic_source *source, vic_error *error);

/* Takes the table's lock. If there is no such column, it restarts the source and adds one, with
   CASA's default of an unpolarised 1 Jy; that column is kept only by vic_model_column_finish. */
vic_status vic_model_column_open(vic_source *source, vic_model_column **result, vic_error *error);

/* Writes the chunk's samples whose weight is above 0, and leaves the others. */
vic_status vic_model_column_put(vic_model_column *column, const vic_chunk *chunk, vic_error *error);

/* Also drops CASA's virtual models of the fields written, which would hide the column. */
vic_status vic_model_column_finish(vic_model_column *column, vic_error *error);
void vic_model_column_free(vic_model_column *column);
VIC_DEFINE_AUTO(vic_model_column)

#ifdef __cplusplus
}
#endif

#endif
