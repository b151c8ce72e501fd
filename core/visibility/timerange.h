/* Selection by time: --timerange. */
#ifndef VIC_VISIBILITY_TIMERANGE_H
#define VIC_VISIBILITY_TIMERANGE_H

#include <stdbool.h>

#include "base/error.h"
#include "base/memory.h"

typedef struct vic_timerange vic_timerange;

/* What a date leaves out is taken from `first_time`, that of the file's first row. A lone time
   selects the rows within half of `integration`. Times are seconds since MJD 0, UTC. */
vic_status vic_timerange_parse(const char *text, double first_time, double integration,
                               vic_timerange **result, vic_error *error);
void vic_timerange_free(vic_timerange *timerange);
VIC_DEFINE_AUTO(vic_timerange)

bool vic_timerange_has(const vic_timerange *timerange, double time);

#endif
