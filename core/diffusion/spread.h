/* Gives the diffusion's draws an honest spread about the mean (docs/error-bars.md).

   As they come, they vary too little on large scales, and at a high signal to noise they miss the
   data by many times the noise. So a draw's deviation from the mean is widened, and then fitted to
   a fresh draw of the noise. Where the data speak, the fit leaves just the error that the noise
   causes; where they do not, the widening stays. */
#ifndef VIC_DIFFUSION_SPREAD_H
#define VIC_DIFFUSION_SPREAD_H

#include "diffusion/mean.h"

typedef struct {
    float gain;  /* multiplies the deviation */
    float echo;  /* adds this much of its part on scales above a few pixels */
    float haze;  /* adds noise on those scales, of this many sd */
    float level; /* raises or lowers all pixels together, by this many sd */
} vic_widening;

typedef struct {
    const vic_chains *chains;
    vic_widening widening;
    vic_view mean, residual, sd, nearby_sd;
    vic_view stretch; /* absent, or the whole sd over the chains' */
    vic_device_convolver *whitener;
    float misfit_limit; /* on the sum of a sample's squared residuals */
} vic_spread;

/* The error that all pixels of a filled sky share, and that the network leaves out of its sd, in
   units of that sd. It is 0 for other skies. */
float vic_unseen_level(const vic_problem *problem, vic_sky_prior sky);

vic_status vic_spread_init(vic_spread *spread, const vic_chains *chains,
                           const vic_found_mean *found, vic_sky_prior sky, vic_error *error);

/* Turns the draws in the chains' x into samples, and spends the rest of their state. It draws with
   the first chain's `key`, and with the two steps after it. */
void vic_spread_draws(const vic_spread *spread, int batch, vic_random_key key);

#endif
