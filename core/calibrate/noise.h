/* The noise level, from the data: stored weights are often wrong by orders of magnitude. */
#ifndef VIC_CALIBRATE_NOISE_H
#define VIC_CALIBRATE_NOISE_H

#include "visibility/visibilities.h"

/* The factor s, above 0, for which each part of a sample has variance s / weight, so that a
   naturally weighted image has noise sqrt(s / weight_sum). */
vic_status vic_variance_scale(const vic_visibilities *visibilities, double *scale,
                              vic_error *error);

#endif
