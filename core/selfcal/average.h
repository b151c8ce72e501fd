/* Coherent averages over spans of time and over each band's channels. */
#ifndef VIC_SELFCAL_AVERAGE_H
#define VIC_SELFCAL_AVERAGE_H

#include "selfcal/timeline.h"

typedef struct {
    /* A row of one sample for each span, band and baseline, in that order, with antenna1 below
       antenna2 and the time of the span's middle. Weights add up. */
    vic_visibilities *points;
    vic_timeline *timeline; /* of the points: an integration for each span, and the same stations */
    uint32_t *point_of_row; /* for the usable rows of the data */
} vic_averages;

/* `values` has an element for each sample, and takes the place of the data's own. */
vic_status vic_average(const vic_visibilities *data, const vic_complex *values,
                       const vic_timeline *timeline, const vic_spans *spans,
                       vic_averages **averages, vic_error *error);
void vic_averages_free(vic_averages *averages);
VIC_DEFINE_AUTO(vic_averages)

/* In wavelengths. */
static inline double vic_point_uv(const vic_visibilities *points, size_t k, int axis) {
    return points->rows[k].uvw[axis] * points->bands[points->rows[k].band].per_metre[0];
}

static inline double vic_point_length(const vic_visibilities *points, size_t k) {
    return hypot(vic_point_uv(points, k, 0), vic_point_uv(points, k, 1));
}

#endif
