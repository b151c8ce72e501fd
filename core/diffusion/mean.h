/* The steps to the posterior mean, and the changes of course that real data call for: a noise level
   that follows the residual, a prior that admits absorption, and bright sources set aside. */
#ifndef VIC_DIFFUSION_MEAN_H
#define VIC_DIFFUSION_MEAN_H

#include "diffusion/chain.h"

/* On the host. Owns its images. */
typedef struct {
    const vic_problem *problem; /* with the polished mean and its residual, in Jy */
    double noise;               /* Jy/beam: the unit of the chains' images, and of these two */
    float *x, *sd;              /* the chain's state before the polish */
    /* Jy/pixel, and NULL unless it hid faint emission from the network: the part of the mean
       that the chains leave out, and then a plane of its uncertainty. */
    float *bright;
} vic_found_mean;

/* In units of its noise. */
static inline float vic_whole_sd(const vic_found_mean *found, size_t pixel) {
    size_t pixels = vic_pixel_count(found->problem->geometry);
    float bright = found->bright ? (float)(found->bright[pixels + pixel] / found->noise) : 0;
    return VIC_MAX(found->sd[pixel], bright);
}

void vic_found_mean_clear(vic_found_mean *found);

/* Leaves a dirty image in the chains that is exact near the mean. If the PSF proves too poor a
   stand-in, the chains' solver is given `exact`, which holds the problem. The settings' `sky`
   becomes the one that it ends with. `found` starts as zeros. */
vic_status vic_find_mean(vic_chains *chains, vic_exact_operator *exact,
                         vic_vicddpm_settings *settings, vic_found_mean *found,
                         vic_outcome *outcome, vic_error *error);

#endif
