/* The steps to the posterior mean, with the two things that real data add to them: returns to the
   visibilities for the w-term, and a noise level that follows the residual image. */
#ifndef VIC_DIFFUSION_MEAN_H
#define VIC_DIFFUSION_MEAN_H

#include "diffusion/chain.h"

/* Leaves the polished mean and its residual in the problem, and a dirty image in the chains that is
   exact near that mean. `x` and `sd` get the state before the polish. Those two and the chains'
   images are in units of the outcome's noise. If the PSF proves too poor a stand-in, the chains'
 solver is given `exact`, which holds the problem. The settings' `sky` becomes the one that it ends
 with. */
vic_status vic_find_mean(vic_chains *chains, vic_exact_operator *exact,
                         vic_vicddpm_settings *settings, float *x, float *sd, vic_outcome *outcome,
                         vic_error *error);

#endif
