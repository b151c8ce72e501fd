/* Tables of station gains: an element for each station in each cell of a timeline, at
   cell * station_count + station. A row measures g[antenna1] conj(g[antenna2]) times the sky. */
#ifndef VIC_SELFCAL_GAINS_H
#define VIC_SELFCAL_GAINS_H

#include "selfcal/timeline.h"

static inline size_t vic_gain_count(const vic_timeline *timeline) {
    return timeline->count * timeline->band_count * timeline->station_count;
}

/* All 1, and released with free(). NULL if out of memory. */
vic_complex *vic_unit_gains(const vic_timeline *timeline);

/* Multiplies in a table that has an integration for each of `spans`. NULL spans stand for a table
   of the same shape. */
void vic_multiply_gains(const vic_timeline *timeline, vic_complex *gains, const vic_spans *spans,
                        const vic_complex *factors);

/* Divides the data by the gains, and scales the weights to match. `*calibrated` is NULL, or an
   earlier result for the same data, which is overwritten. */
vic_status vic_apply_gains(const vic_visibilities *data, const vic_timeline *timeline,
                           const vic_complex *gains, vic_visibilities **calibrated,
                           vic_error *error);

#endif
