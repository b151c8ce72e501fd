/* What the network is told of the uv coverage. The uv plane is cut into 8 half-octave rings of 8
   sectors, and each part is one token. All of it follows from the PSF. */
#ifndef VIC_DIFFUSION_TOKENS_H
#define VIC_DIFFUSION_TOKENS_H

#include "convolve/convolver.h"
#include "device/layers.h"
#include "device/step_formulas.h"

enum {
    VIC_UV_RINGS = 8,
    VIC_UV_SECTORS = 8,
};

typedef struct {
    float psf_norm;                                   /* Euclidean, within 32 pixels of the peak */
    float tokens[VIC_MAX_TOKENS][VIC_TOKEN_FEATURES]; /* but for step_tokens' two features */
    float noise_power[VIC_MAX_TOKENS]; /* what bin_power gives, on average, for noise of rms 1 */
    float ring_density[VIC_UV_RINGS];  /* the last scalar features */
} vic_uv_tokens;

/* The token of each cell of an image's vic_spectrum_grid, to be freed. NULL if out of memory. */
uint8_t *vic_label_uv_cells(int nx, int ny);

/* `psf` is twice the image's size. */
vic_status vic_make_uv_tokens(vic_kernel psf, const uint8_t *token_of_cell, vic_uv_tokens *tokens,
                              vic_error *error);

#endif
