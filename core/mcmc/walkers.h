/* A batch of chains on one device, and the potential that they move in. */
#ifndef VIC_MCMC_WALKERS_H
#define VIC_MCMC_WALKERS_H

#include "device/device.h"
#include "mcmc/posterior.h"

enum {
    VIC_MISFIT_REGISTER = 1,
    VIC_PENALTY_REGISTER,
    VIC_FIRST_FREE_REGISTER,
};

/* Everything that it points to is the device's. */
typedef struct {
    vic_device *device;
    vic_device_convolver *psf;
    vic_device_wavelets *wavelets;
    int first, count; /* among all the chains */
    int nx, ny;
    size_t pixels, coefficients;
    float wall, is_gaussian, sharpness;       /* as the formulas take them */
    vic_view centre, residual, step, inertia; /* all chains share these, */
    vic_view origin, weight;                  /* and the centre's coefficients and their weights */
    vic_view d, momentum;                     /* the state: the image is centre + d */
    vic_view response, c, slope, gradient;    /* H d, Psi' d, and U's gradient in each */
    vic_view noise;
    vic_view verdict;           /* P-MALA's last, and the sum of its chances */
    vic_view spare[2], spare_c; /* only for P-MALA and Gibbs */
    vic_buffer *registers;
} vic_walkers;

/* False if out of memory. With a count of 0 there is still room for one. */
bool vic_walkers_init(vic_walkers *walkers, vic_device *device, const vic_posterior *posterior,
                      vic_sampler sampler, int first, int count);

/* Takes up the posterior's arrays. */
void vic_walkers_load(const vic_walkers *walkers, const vic_posterior *posterior);

/* From d: the response, c, and the smoothed potential's gradient. */
void vic_walkers_differentiate(const vic_walkers *walkers);

/* After that, sums U less the centre's in the two registers. */
void vic_walkers_sum_potential(const vic_walkers *walkers);

/* Standard normal values, one for each pixel. */
void vic_walkers_draw(const vic_walkers *walkers, vic_view noise, vic_random_key key);

/* A register of one chain in the batch. */
double vic_walkers_register(const vic_walkers *walkers, int item, int index);

/* These three take the host's arrays, and spend the first chain's noise and gradient. The first
   applies H in place, and the second a Gaussian. The third is the largest eigenvalue of S H S, from
   a little below, for the diagonal S in `scales`. */
void vic_walkers_respond(const vic_walkers *walkers, float *image);
void vic_walkers_blur(const vic_walkers *walkers, int sigma, float *image);
double vic_walkers_stiffness(const vic_walkers *walkers, const float *scales);

#define VIC_MAP_PIXELS(w, ...) \
    VIC_MAP((w)->device, (w)->count, (w)->pixels, (w)->registers, __VA_ARGS__)
#define VIC_MAP_COEFFICIENTS(w, ...) \
    VIC_MAP((w)->device, (w)->count, (w)->coefficients, (w)->registers, __VA_ARGS__)

#endif
