/* Selection by antenna: --antenna. */
#ifndef VIC_VISIBILITY_BASELINES_H
#define VIC_VISIBILITY_BASELINES_H

#include "visibility/source.h"

typedef struct vic_baselines vic_baselines;

/* For the rows of `source`, which must outlive the result. Each antenna must be in one of `peers`,
   the sources that the text serves. Gives NULL for blank text, which selects everything. */
vic_status vic_baselines_parse(const char *text, const vic_source *source, vic_source *const *peers,
                               size_t peer_count, vic_baselines **result, vic_error *error);
void vic_baselines_free(vic_baselines *baselines);
VIC_DEFINE_AUTO(vic_baselines)

bool vic_baselines_have(const vic_baselines *baselines, int antenna1, int antenna2);

#endif
