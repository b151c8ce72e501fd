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

/* The sky as the chains saw it in a round. */
typedef struct {
    const float *means, *variances; /* of the deviations */
    const float *residual;          /* of the mean */
    float psf_gain;                 /* H's largest eigenvalue */
} vic_round_sky;

/* The least sizes that suit this sky, if they were of the finest level. `scratch` holds a set of
   coefficients. */
void vic_find_textures(const vic_posterior *posterior, const vic_walkers *walkers,
                       vic_round_sky sky, vic_random_key key, float *textures, float *scratch);

/* Moves the tilts towards those that hold a positive sky's empty parts down. `scratch` holds three
   images. */
void vic_fit_tilts(const vic_posterior *posterior, const vic_walkers *walkers, vic_round_sky sky,
                   float *scratch);

#endif
