/* Learning the prior in burn-in, from what the chains did in the last round. */
#ifndef VIC_MCMC_WEIGHTS_H
#define VIC_MCMC_WEIGHTS_H

#include "mcmc/walkers.h"

/* What a coefficient adds to its size, whose mean over the chains the weights follow. */
static inline float vic_size_of(vic_coefficient_prior prior, float coefficient) {
    return prior == VIC_PRIOR_GAUSSIAN ? coefficient * coefficient : fabsf(coefficient);
}

/* A step of expectation-maximisation: sets the weights under which the prior expects these `sizes`,
   once pooled, and no coefficient smaller than `least`. The sizes are spent. `textures` may be
   NULL. */
void vic_fit_weights(const vic_posterior *posterior, vic_pooling pooling, double least,
                     const float *textures, float *sizes);

/* The least sizes that suit a sky of this brightness and contrast, if they were of the finest
   level, given the mean of the chains' deviations. `scratch` holds a set of coefficients. */
void vic_find_textures(const vic_posterior *posterior, const vic_walkers *walkers,
                       const float *means, vic_random_key key, float *textures, float *scratch);

/* Moves the tilts towards those that hold a positive sky's empty parts down, given the mean and the
   variance of the chains' deviations. `scratch` holds three images. */
void vic_fit_tilts(const vic_posterior *posterior, const vic_walkers *walkers, double psf_gain,
                   const float *means, const float *variances, float *scratch);

#endif
