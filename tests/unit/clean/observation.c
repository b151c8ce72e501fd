#include "observation.h"

#include <stdlib.h>
#include <string.h>

#include "base/random.h"

void add_fringe(float *image, int nx, int ny, vic_complex uv, vic_complex amplitude) {
    VIC_AUTO float *cosines = VIC_NEW(float, nx);
    VIC_AUTO float *sines = VIC_NEW(float, nx);
    for (int x = 0; x < nx; x++)
        sincosf(uv.re * (x - 0.5F * nx), &sines[x], &cosines[x]);
    for (int y = 0; y < ny; y++) {
        float sine, cosine;
        sincosf(uv.im * (y - 0.5F * ny), &sine, &cosine);
        float re = amplitude.re * cosine - amplitude.im * sine;
        float im = amplitude.re * sine + amplitude.im * cosine;
#pragma omp simd
        for (int x = 0; x < nx; x++)
            image[y * nx + x] += re * cosines[x] - im * sines[x];
    }
}

observation *observation_create(int nx, int ny, int baselines, uint64_t seed) {
    observation *o = VIC_NEW_ZEROED(observation, 1);
    o->pixels = (size_t)nx * ny;
    o->psf = VIC_NEW_ZEROED(float, 4 * o->pixels);
    o->sky = VIC_NEW_ZEROED(float, o->pixels);
    o->dirty = VIC_NEW_ZEROED(float, o->pixels);
    o->noise = VIC_NEW_ZEROED(float, o->pixels);
    for (int k = 0; k < baselines; k++) {
        vic_complex uv = vic_random_normal((vic_random_key){seed, 0, 0}, k);
        vic_complex error = vic_random_normal((vic_random_key){seed, 1, 0}, k);
        uv = (vic_complex){UV_SIGMA * uv.re, UV_SIGMA * uv.im};
        add_fringe(o->psf, 2 * nx, 2 * ny, uv, (vic_complex){1, 0});
        add_fringe(o->noise, nx, ny, uv, error);
    }
    for (size_t i = 0; i < 4 * o->pixels; i++)
        o->psf[i] /= baselines;
    for (size_t i = 0; i < o->pixels; i++)
        o->noise[i] /= sqrtf(baselines);
    double width = VIC_FWHM_PER_SIGMA / UV_SIGMA * VIC_ARCSEC;
    o->problem =
        (vic_problem){.geometry = {nx, ny, VIC_ARCSEC, VIC_ARCSEC},
                      .psf = o->psf,
                      .beam = {width, width, 0},
                      .model = VIC_NEW(float, o->pixels), .residual = VIC_NEW(float, o->pixels)};
    assert_ok(
        vic_convolver_create(nx, ny, (vic_kernel){o->psf, 2 * nx, 2 * ny}, &o->convolver, &error));
    return o;
}

void observation_free(observation *o) {
    if (!o)
        return;
    vic_convolver_free(o->convolver);
    float *images[] = {o->psf, o->sky, o->dirty, o->noise, o->problem.model, o->problem.residual};
    for (size_t i = 0; i < VIC_COUNT(images); i++)
        free(images[i]);
    free(o);
}

void add_gaussian(observation *o, int x, int y, double sigma, double flux) {
    int nx = o->problem.geometry.nx;
    if (sigma == 0)
        o->sky[y * nx + x] += flux;
    for (int i = 0; sigma > 0 && i < (int)o->pixels; i++) {
        int across = i % nx - x, up = i / nx - y;
        double distance = hypot(across, up) / sigma;
        o->sky[i] += flux * exp(-distance * distance / 2) / (2 * M_PI * sigma * sigma);
    }
}

void observe(observation *o, double noise) {
    vic_convolve(o->convolver, o->sky, o->dirty);
    for (size_t i = 0; i < o->pixels; i++)
        o->dirty[i] += noise * o->noise[i];
    o->problem.noise = fmax(noise, 1e-30);
    memset(o->problem.model, 0, o->pixels * sizeof(float));
    memcpy(o->problem.residual, o->dirty, o->pixels * sizeof(float));
}

void find_residual(const observation *o, const float *model, float response, float *residual) {
    vic_convolve(o->convolver, model, residual);
    for (size_t i = 0; i < o->pixels; i++)
        residual[i] = o->dirty[i] - response * residual[i];
}

vic_clean_settings default_settings(vic_clean_algorithm algorithm) {
    return (vic_clean_settings){algorithm, .niter = -1, .gain = 0.1, .cyclefactor = 1};
}

vic_outcome run_clean(const observation *o, vic_clean_settings settings) {
    vic_outcome outcome = {0};
    assert_ok(vic_clean(&o->problem, &settings, &outcome, &error));
    return outcome;
}
