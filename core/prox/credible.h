/* The credible region about the most probable image (Pereyra 2017): U is convex, so the images
   within a margin of its minimum hold at least a stated share of the posterior. */
#ifndef VIC_PROX_CREDIBLE_H
#define VIC_PROX_CREDIBLE_H

#include <stdint.h>

#include "device/device.h"
#include "prox/line.h"
#include "prox/prior.h"

/* All that decides U near its minimum. Images are borrowed, and in units of the noise. */
typedef struct {
    int nx, ny;
    const float *psf; /* twice the size */
    const float *x, *residual;
    const float *allowed; /* 1 inside the mask, and 0 outside */
    vic_prior prior;      /* the entropy's default image and flux are not needed */
    double noise;         /* Jy/beam, under natural weights */
} vic_minimum;

/* How far the threshold lies above the minimum. */
double vic_credible_margin(const vic_minimum *minimum, double confidence);

typedef struct {
    vic_minimum minimum;
    size_t pixels, coefficient_count;
    vic_device *device;
    vic_device_convolver *psf; /* NULL until a line needs it */
    vic_device_wavelets *wavelets;
    vic_view image, transform;
    /* Of x, if the prior is a norm of its analysis. Otherwise U is taken from the fact that x is
       its minimum: exactly for the entropy of a positive sky, and else from below. */
    float *coefficients;
} vic_landscape;

vic_status vic_landscape_create(const vic_minimum *minimum, vic_landscape **landscape,
                                vic_error *error);
void vic_landscape_free(vic_landscape *landscape);
VIC_DEFINE_AUTO(vic_landscape)

/* The weight of a coefficient of x. */
static inline float vic_weight_at(const vic_prior *prior, float coefficient) {
    float per_knee = prior->kind == VIC_PRIOR_REWEIGHTED ? (float)(1 / prior->knee) : 0;
    return (float)prior->weight / (1 + fabsf(coefficient) * per_knee);
}

static inline double vic_entropy_weight(const vic_prior *prior) {
    return prior->kind == VIC_PRIOR_ENTROPY && prior->positive ? prior->weight : 0;
}

/* U along x + t `change`. The caller frees `line->start`, which holds all of its arrays. */
vic_status vic_line_along(vic_landscape *landscape, const float *change, vic_line *line,
                          vic_error *error);

#endif
