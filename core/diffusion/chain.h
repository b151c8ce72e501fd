/* A batch of VIC-DDPM chains, and the step that moves them. In imaging they share one problem; in
   training each has its own.

   Images are in units of the dirty image's noise, so that dirty = H sky + noise of covariance H. A
   chain's state is an estimate x and its uncertainty sd; in the diffusion it also has `noisy`, the
   sky plus noise of a falling level. */
#ifndef VIC_DIFFUSION_CHAIN_H
#define VIC_DIFFUSION_CHAIN_H

#include "diffusion/tokens.h"
#include "diffusion/vicddpm.h"
#include "diffusion/window.h"
#include "net/network.h"

/* Registers that hold a chain's own numbers. */
enum {
    VIC_CHAIN_PRECISION = 1, /* 1 / the variance of `noisy`'s noise, and 0 outside the diffusion */
    VIC_CHAIN_STEPS_TAKEN,
    VIC_CHAIN_PSF_NORM,
    VIC_CHAIN_FIRST_FREE, /* from here on, a step overwrites them */
};

/* Everything that it points to is the device's. */
typedef struct {
    vic_device *device;
    int nx, ny, most_items;
    size_t pixels;
    vic_view dirty, allowed;
    vic_view tokens, scalars, noise_power; /* what follows from the PSF and the prior */
    vic_view x, sd, noisy;
    vic_view left; /* the residual after the last solve */

    vic_view residual, s, d;
    vic_view dirty_power, left_power;
    vic_buffer *registers;
    vic_device_binner *binner;
    vic_solver solver;
    vic_network network;
    vic_patchwork patchwork;
    vic_solve_window window;
    float psf_norm;
} vic_chains;

/* `psf` is twice the image's size, and outlives them; `mask` may be NULL. The caller then fills
 * `dirty`. */
vic_status vic_chains_init(vic_chains *chains, vic_device *device, const vic_net_weights *weights,
                           vic_kernel psf, const uint8_t *mask, vic_sky_prior sky, int most_items,
                           vic_error *error);

/* `count` chains with a problem each and no mask, of which a step takes up to `most_items` in a
   row. They run a copy of `network`. The caller sets x, sd, noisy and the registers. */
vic_status vic_chains_init_separate(vic_chains *chains, const vic_network *network, int count,
                                    int most_items, vic_error *error);

/* Gives one of those chains its problem. */
void vic_chains_pose(const vic_chains *chains, int chain, const float *dirty, vic_kernel psf,
                     const vic_uv_tokens *uv, vic_sky_prior sky);

/* Those chains from `first` on, to take a step. The registers are the same for every `first`. */
vic_chains vic_chains_from(const vic_chains *chains, int first);

/* Changes the prior of chains that share a problem. */
void vic_chains_set_sky(const vic_chains *chains, vic_sky_prior sky);

/* Starts the first chain at zero, as uncertain as a white sky with the dirty image's rms. */
void vic_chains_start(const vic_chains *chains);

/* Gives every chain the same VIC_CHAIN_PRECISION and VIC_CHAIN_STEPS_TAKEN. */
void vic_chains_set_level(const vic_chains *chains, int batch, float precision, int steps_taken);

/* The two halves of a step, at the level in each chain's registers. The first solves against the
   data and fills the network's inputs; in the second the network corrects x and gives a new sd.
   Every call gives the device the same operations and arguments, so they can be replayed. */
void vic_chains_solve(const vic_chains *chains, int batch);
void vic_chains_correct(const vic_chains *chains, int batch);

/* The same two halves, at a level that all the chains share, which the first sets. */
void vic_chains_observe(const vic_chains *chains, int batch, float precision, int steps_taken);
void vic_chains_denoise(const vic_chains *chains, int batch);

/* A last, longer solve on the first chain, which brings its residual down to the noise. */
void vic_chains_polish(const vic_chains *chains, int iterations);

/* Uploads one image, divided by `noise`. */
void vic_chains_upload(const vic_chains *chains, vic_view to, const float *image, double noise);

/* out = p x + q y, which may be in place. */
void vic_chains_combine(const vic_chains *chains, int batch, vic_view out, float p, vic_view x,
                        float q, vic_view y);

#endif
