/* Reads what has been selected into memory, as Stokes I. */
#ifndef VIC_VISIBILITY_GATHER_H
#define VIC_VISIBILITY_GATHER_H

#include "base/progress.h"
#include "visibility/uvrange.h"
#include "visibility/visibilities.h"
#include "visibility/windows.h"

/* What to take of one source. */
typedef struct {
    vic_source *source;
    const bool *fields;
    const bool *bands; /* raised only for those that give Stokes I and have a channel selected */
    const vic_channel_mask *channels; /* one for each band */
    size_t *kept_rows;                /* set to the number of rows taken of each band */
} vic_intake;

/* What was met on the way; it grows with each call. Starts as zeros. */
typedef struct {
    size_t cross_rows, damaged_rows; /* cross-correlations, and those with impossible uvw */
    size_t unflagged_rows;           /* with a usable sample, were it not for the uv range */
    double shortest, longest;        /* their sqrt(u^2 + v^2), metres */
    double fewest, most;             /* the same in wavelengths */
} vic_sightings;

/* The result may have no usable sample. Of its provenance, only the frequencies and the time are
   set. `uvrange` may be NULL. */
vic_status vic_gather(const vic_intake *intakes, size_t count, const vic_uvrange *uvrange,
                      const vic_progress *progress, vic_sightings *sightings,
                      vic_visibilities **result, vic_error *error);

#endif
