#include "diffusion/tokens.h"

#include <stdlib.h>

#include "convolve/spectrum.h"

enum {
    OCTAVES = 5,
    AXIS_FEATURES = 1 + 2 * OCTAVES,
    NEAR_LAGS = 32,
};

/* Sums over a token's cells, the last two weighted by the density. */
typedef struct {
    double cells, density, density_squared;
    double u[AXIS_FEATURES], v[AXIS_FEATURES];
} moments;

static float psf_at(vic_kernel psf, int dx, int dy) {
    return psf.values[(size_t)(psf.ny / 2 + dy) * psf.nx + psf.nx / 2 + dx];
}

static float near_norm(vic_kernel psf) {
    int reach_x = VIC_MIN(NEAR_LAGS, psf.nx / 2) - 1, reach_y = VIC_MIN(NEAR_LAGS, psf.ny / 2) - 1;
    double squares = 0;
    for (int dy = -reach_y; dy <= reach_y; dy++)
        for (int dx = -reach_x; dx <= reach_x; dx++)
            squares += pow(psf_at(psf, dx, dy), 2);
    return (float)sqrt(squares);
}

/* The kernel of the circulant nearest to H, whose transform is a smoothed uv density of mean 1. */
static void fold_psf(vic_kernel psf, vic_spectrum_grid grid, float *folded) {
    int nx = psf.nx / 2, ny = psf.ny / 2;
#pragma omp parallel for
    for (int y = 0; y < grid.length_y; y++) {
        float *row = folded + (size_t)y * grid.length_x;
        for (int dy = y - grid.length_y; dy <= y; dy += grid.length_y) {
            float taper = (1 - (float)abs(dy) / (float)ny) / (float)nx;
            for (int dx = 1 - nx; abs(dy) < ny && dx < nx; dx++)
                row[dx < 0 ? dx + grid.length_x : dx] +=
                    psf_at(psf, dx, dy) * taper * (float)(nx - abs(dx));
        }
    }
}

static double signed_frequency(int index, int length) {
    return (double)(2 * index < length ? index : index - length) / length;
}

/* The outermost ring starts at a quarter of a cycle a pixel. */
static int token_at(double u, double v) {
    int ring = ilogb(16 * (u * u + v * v) + 1e-30) + VIC_UV_RINGS - 1;
    int sector = (int)((atan2f((float)v, (float)u) / M_PI + 0.5) * VIC_UV_SECTORS + 0.01);
    return VIC_CLAMP(ring, 0, VIC_UV_RINGS - 1) * VIC_UV_SECTORS + sector % VIC_UV_SECTORS;
}

uint8_t *vic_label_uv_cells(int nx, int ny) {
    vic_spectrum_grid grid = vic_spectrum_grid_of(nx, ny);
    uint8_t *token_of_cell = VIC_NEW(uint8_t, grid.cell_count);
    if (!token_of_cell)
        return NULL;
#pragma omp parallel for
    for (int i = 0; i <= grid.length_x / 2; i++)
        for (int j = 0; j < grid.length_y; j++)
            token_of_cell[(size_t)i * grid.length_y + j] =
                token_at((double)i / grid.length_x, signed_frequency(j, grid.length_y));
    return token_of_cell;
}

static void add_embedding(double frequency, const double *weights, moments *tokens, bool along_u) {
    double features[AXIS_FEATURES] = {2 * frequency};
    for (int octave = 0; octave < OCTAVES; octave++) {
        features[1 + octave] = sin(frequency * M_PI * (2 << octave));
        features[1 + OCTAVES + octave] = cos(frequency * M_PI * (2 << octave));
    }
    for (int token = 0; token < VIC_MAX_TOKENS; token++)
        for (int k = 0; k < AXIS_FEATURES; k++)
            (along_u ? tokens[token].u : tokens[token].v)[k] += weights[token] * features[k];
}

/* The embedding is separable, so it needs only each token's density summed along the other axis. */
static vic_status gather_moments(vic_spectrum_grid grid, const float *transform,
                                 const uint8_t *token_of_cell, moments *tokens, vic_error *error) {
    VIC_AUTO double *by_v = VIC_NEW_ZEROED(double, (size_t)grid.length_y * VIC_MAX_TOKENS);
    if (!by_v)
        return VIC_OUT_OF_MEMORY(error);
    for (int i = 0; i <= grid.length_x / 2; i++) {
        double by_u[VIC_MAX_TOKENS] = {0};
        for (int j = 0; j < grid.length_y; j++) {
            int token = *token_of_cell++;
            double density = fmaxf(*transform++, 0) + 1e-3;
            tokens[token].cells++;
            tokens[token].density += density;
            tokens[token].density_squared += density * density;
            by_u[token] += density;
            by_v[j * VIC_MAX_TOKENS + token] += density;
        }
        add_embedding((double)i / grid.length_x, by_u, tokens, true);
    }
    for (int j = 0; j < grid.length_y; j++)
        add_embedding(signed_frequency(j, grid.length_y), by_v + j * VIC_MAX_TOKENS, tokens, false);
    return VIC_OK;
}

/* Fills the token, and returns its mean density. */
static double describe(const moments *m, float *token) {
    double cells = fmax(m->cells, 1), density = m->density / cells + 1e-6;
    const double *axes[] = {m->u, m->v};
    for (int axis = 0; axis < 2; axis++)
        *token++ = (float)(axes[axis][0] / cells / density);
    for (int first = 1; first < AXIS_FEATURES; first += OCTAVES)
        for (int axis = 0; axis < 2; axis++)
            for (int octave = 0; octave < OCTAVES; octave++)
                *token++ = (float)(axes[axis][first + octave] / cells / density);
    *token++ = (float)(log(density) / 4);
    *token =
        (float)(density * density / (m->density_squared / cells + 1e-12)); /* how well filled */
    return density;
}

vic_status vic_make_uv_tokens(vic_kernel psf, const uint8_t *token_of_cell, vic_uv_tokens *tokens,
                              vic_error *error) {
    int nx = psf.nx / 2, ny = psf.ny / 2;
    vic_spectrum_grid grid = vic_spectrum_grid_of(nx, ny);
    VIC_AUTO float *folded = VIC_NEW_ZEROED(float, (size_t)grid.length_x * grid.length_y);
    VIC_AUTO_PTR(vic_spectrum) spectrum = vic_spectrum_create(grid.length_x, grid.length_y);
    if (!folded || !spectrum)
        return VIC_OUT_OF_MEMORY(error);
    fold_psf(psf, grid, folded);
    moments sums[VIC_MAX_TOKENS] = {0};
    VIC_TRY(
        gather_moments(grid, vic_spectrum_real_part(spectrum, folded), token_of_cell, sums, error));

    *tokens = (vic_uv_tokens){.psf_norm = near_norm(psf)};
    for (int ring = 0, token = 0; ring < VIC_UV_RINGS; ring++) {
        double ring_total = 0;
        for (int sector = 0; sector < VIC_UV_SECTORS; sector++, token++) {
            double density = describe(&sums[token], tokens->tokens[token]);
            tokens->noise_power[token] = (float)(density * fmax(sums[token].cells, 1) * nx * ny);
            ring_total += density;
        }
        tokens->ring_density[ring] = (float)(log(ring_total / VIC_UV_SECTORS + 1e-3) / 4);
    }
    return VIC_OK;
}
