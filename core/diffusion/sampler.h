/* Posterior samples: ancestral steps of the diffusion, from the posterior mean onward. */
#ifndef VIC_DIFFUSION_SAMPLER_H
#define VIC_DIFFUSION_SAMPLER_H

#include "diffusion/chain.h"

enum {
    VIC_SAMPLER_STEPS = 16
};

/* Starts from the host images `x` and `sd`, which `steps_taken` steps gave, and spends the chains'
   state. `samples` gets `count` images. Sample k depends on the seed and on k alone. */
vic_status vic_draw_samples(const vic_chains *chains, const float *x, const float *sd,
                            const uint8_t *mask, int steps_taken, uint64_t seed, int count,
                            float *samples, const vic_progress *progress, vic_error *error);

#endif
