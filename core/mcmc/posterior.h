/* The density that the chains sample, on the host and in units of the noise. U reaches millions
   while a step changes it by about 1, so it is expanded about an image near the mean. */
#ifndef VIC_MCMC_POSTERIOR_H
#define VIC_MCMC_POSTERIOR_H

#include "convolve/convolver.h"
#include "mcmc/mcmc.h"

typedef struct {
    int nx, ny;
    size_t pixels, coefficients;
    vic_kernel psf;
    vic_dictionary dictionary;
    vic_coefficient_prior prior;
    bool positive;
    const uint8_t *mask; /* may be NULL */

    float *centre, *residual; /* the residual is the centre's */
    float *weights;           /* of the coefficients */
    float *tilts;             /* weights of the pixels themselves, which add tilt x to U */
    /* A diagonal preconditioner S, which is 0 outside the mask, and which keeps the eigenvalues of
       S U'' S below VIC_STIFFNESS. */
    float *steps;
    float *inertia; /* the share of its momentum that a pixel keeps at a renewal */
} vic_posterior;

#define VIC_STIFFNESS 4.0 /* the most that a leapfrog step of 1 can bear */

static inline bool vic_is_free(const vic_posterior *posterior, size_t pixel) {
    return !posterior->mask || posterior->mask[pixel];
}

#endif
