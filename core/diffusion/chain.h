/* A batch of VIC-DDPM chains on one problem, and the step that moves them.

   Images are in units of the dirty image's noise, so that dirty = H sky + noise of covariance H. A
   chain's state is an estimate x and its uncertainty sd; in the diffusion it also has `noisy`, the
   sky plus noise of a falling level. */
#ifndef VIC_DIFFUSION_CHAIN_H
#define VIC_DIFFUSION_CHAIN_H

#include "diffusion/solve.h"
#include "diffusion/vicddpm.h"
#include "net/network.h"

/* Everything that it points to is the device's. */
typedef struct {
    vic_device *device;
    int nx, ny, most_items;
    size_t pixels;
    float psf_norm;
    vic_view dirty, allowed; /* shared by the batch */
    vic_view x, sd, noisy;
    vic_view left; /* the residual after the last solve */

    vic_view residual, s, d;
    vic_view dirty_power, left_power, noise_power;
    vic_buffer *registers;
    vic_device_binner *binner;
    vic_solver solver;
    vic_network network;
} vic_chains;

/* `psf` is twice the image's size; `mask` may be NULL. The caller then fills `dirty`. */
vic_status vic_chains_init(vic_chains *chains, vic_device *device, const vic_net_weights *weights,
                           vic_kernel psf, const uint8_t *mask, vic_sky_prior sky, int most_items,
                           vic_error *error);

/* Starts the first chain at zero, as uncertain as a white sky with the dirty image's rms. */
void vic_chains_start(const vic_chains *chains);

/* The first half of a step: solves against the data and fills the network's inputs. `precision` is
   1 / the variance of `noisy`'s noise, and 0 outside the diffusion. */
void vic_chains_observe(const vic_chains *chains, int batch, float precision, int steps_taken);

/* The second half: the network corrects x and gives a new sd. */
void vic_chains_denoise(const vic_chains *chains, int batch, float precision);

/* A last, longer solve on the first chain, which brings its residual down to the noise. */
void vic_chains_polish(const vic_chains *chains, int iterations);

/* out = p x + q y, which may be in place. */
void vic_chains_combine(const vic_chains *chains, int batch, vic_view out, float p, vic_view x,
                        float q, vic_view y);

#endif
