/* Posterior samples: ancestral steps of the diffusion, from the posterior mean onward. */
#ifndef VIC_DIFFUSION_SAMPLER_H
#define VIC_DIFFUSION_SAMPLER_H

#include "diffusion/spread.h"

enum {
    VIC_SAMPLER_STEPS = 16
};

/* Spends the chains' state. `samples` gets the settings' number of images, in the chains' units.
   Sample k depends on the seed and on k alone. */
vic_status vic_draw_samples(const vic_chains *chains, const vic_found_mean *found,
                            const vic_vicddpm_settings *settings, float *samples, vic_error *error);

#endif
