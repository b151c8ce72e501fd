/* Imaging weights, by tclean's formulas. */
#ifndef VIC_MEASURE_WEIGHTS_H
#define VIC_MEASURE_WEIGHTS_H

#include "measure/beam.h"
#include "visibility/visibilities.h"

typedef enum {
    VIC_NATURAL,
    VIC_UNIFORM,
    VIC_BRIGGS,
} vic_weighting_scheme;

typedef struct {
    vic_weighting_scheme scheme;
    double robust;  /* Briggs only: from -2 to 2 */
    vic_beam taper; /* the Gaussian on the sky whose transform tapers the weights; 0 for none */
} vic_weighting;

static inline bool vic_is_plain_natural(vic_weighting weighting) {
    return weighting.scheme == VIC_NATURAL && weighting.taper.major == 0;
}

/* Fills `weight`, an element for each sample, and its sum, which is above 0. A sample beyond the
   Nyquist limit of `geometry` counts in the uv cell on which it aliases. */
vic_status vic_imaging_weights(const vic_visibilities *visibilities, vic_geometry geometry,
                               vic_weighting weighting, float *weight, double *sum,
                               vic_error *error);

#endif
