#include "imager/foreign.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/statistics.h"
#include "clean/clean.h"
#include "clean/ledger.h"
#include "clean/scales.h"
#include "convolve/extension.h"
#include "imager/restore.h"

/* Until it is measured, the noise is taken to be no more than this part of the residual's scatter,
   so that CLEAN tries whether that scatter is sidelobes. */
#define FIRST_NOISE 1e-3
/* Single precision holds nothing further below the peak. */
#define LEAST_NOISE 1e-7
/* The error from the lags that the PSF lacks counts as noise in this part: it is least where the
   flux is, and extending the PSF removes some. */
#define DOUBT_IN_NOISE 0.7
/* A fit takes up part of the noise. */
#define NOISE_PER_RESIDUAL 1.3
/* Below this power in its second differences, a PSF is too broad for them to show the noise. */
#define LEAST_FINE_GAIN 0.05

typedef struct {
    const vic_foreign_plane *given;
    vic_problem problem; /* on a grid with even sides */
    size_t pixels, values;
    vic_images *images;
    float *psf, *psf_doubt, *primary_beam;
    uint8_t *observed;
    vic_cut_kernel cut; /* the first PSF */
} job;

static void end_job(job *j) {
    vic_images_free(j->images);
    free(j->psf);
    free(j->psf_doubt);
    free(j->primary_beam);
    free(j->observed);
}

/* `planes` images on the even grid, which the caller frees. NULL if out of memory. */
static float *padded(const job *j, const float *images, int planes) {
    float *result = VIC_NEW_ZEROED(float, planes * j->pixels);
    for (int k = 0; result && images && k < planes; k++) {
        vic_plane from = vic_image_plane(j->given->geometry, (float *)images, k);
        vic_plane to = vic_image_plane(j->problem.geometry, result, k);
        vic_plane_copy(&from, &to);
    }
    return result;
}

/* The reverse, in place, for elements of any size. */
static void crop(const job *j, void *images, int planes, size_t size) {
    vic_geometry even = j->problem.geometry, own = j->given->geometry;
    for (size_t row = 0; images && row < (size_t)planes * own.ny; row++)
        memmove((char *)images + row * own.nx * size,
                (char *)images + (row / own.ny * even.ny + row % own.ny) * even.nx * size,
                own.nx * size);
}

static vic_status take_images(job *j, vic_error *error) {
    const vic_foreign_plane *given = j->given;
    vic_images *images = j->images;
    images->residual = padded(j, given->residual, given->term_count);
    images->model = padded(j, given->model, given->term_count);
    images->mask = VIC_NEW_ZEROED(uint8_t, j->pixels);
    j->observed = VIC_NEW_ZEROED(uint8_t, j->pixels);
    j->primary_beam = given->primary_beam ? padded(j, given->primary_beam, 1) : NULL;
    if (!images->residual || !images->model || !images->mask || !j->observed ||
        (given->primary_beam && !j->primary_beam))
        return VIC_OUT_OF_MEMORY(error);
    const float *beam = given->pbmask > 0 ? given->primary_beam : NULL;
    for (size_t y = 0, from = 0; y < (size_t)given->geometry.ny; y++)
        for (size_t x = 0; x < (size_t)given->geometry.nx; x++, from++) {
            size_t to = y * j->problem.geometry.nx + x;
            /* A mosaic is 0 where its primary beam is. */
            j->observed[to] = !isnan(given->residual[from]) &&
                              (given->residual[from] != 0 || !given->primary_beam);
            images->mask[to] = j->observed[to] && (!given->mask || given->mask[from]) &&
                               (!beam || beam[from] > given->pbmask);
        }
    for (size_t i = 0; i < j->values; i++)
        images->residual[i] = isnan(images->residual[i]) ? 0 : images->residual[i];
    return VIC_OK;
}

/* Programs differ by a pixel in where they put it; of equal values, the middle one holds. */
static size_t find_centre(const vic_foreign_plane *given) {
    size_t centre = (size_t)(given->psf_ny / 2) * given->psf_nx + given->psf_nx / 2;
    for (size_t i = 0; i < (size_t)given->psf_nx * given->psf_ny; i++)
        centre = given->psf[i] > given->psf[centre] ? i : centre;
    return centre;
}

/* The PSFs' symmetric parts on the doubled grid, with 0 for the lags that they lack. */
static vic_status take_psfs(job *j, vic_error *error) {
    const vic_foreign_plane *given = j->given;
    vic_geometry g = j->problem.geometry;
    size_t centre = find_centre(given);
    int x0 = (int)(centre % given->psf_nx), y0 = (int)(centre / given->psf_nx);
    if (!(given->psf[centre] > 0))
        return VIC_FAIL(error, VIC_BAD_INPUT, "the PSF has no positive peak");
    if (abs(x0 - given->psf_nx / 2) > 1 || abs(y0 - given->psf_ny / 2) > 1)
        return VIC_FAIL(error, VIC_BAD_INPUT,
                        "the PSF has its peak at pixel (%d, %d), and not at its centre", x0, y0);
    int reach_x = VIC_MIN(VIC_MIN(x0, given->psf_nx - 1 - x0), g.nx - 1);
    int reach_y = VIC_MIN(VIC_MIN(y0, given->psf_ny - 1 - y0), g.ny - 1);
    int count = 2 * given->term_count - 1;
    j->psf = VIC_NEW_ZEROED(float, 4 * j->pixels * count);
    if (!j->psf)
        return VIC_OUT_OF_MEMORY(error);
    float scale = 0.5F / given->psf[centre];
    for (int m = 0; m < count; m++) {
        const float *from = given->psf + (size_t)m * given->psf_nx * given->psf_ny + centre;
        float *to = j->psf + 4 * j->pixels * m + 2 * j->pixels + g.nx;
        for (ptrdiff_t y = -reach_y; y <= reach_y; y++)
            for (ptrdiff_t x = -reach_x; x <= reach_x; x++)
                to[y * 2 * g.nx + x] =
                    scale * (from[y * given->psf_nx + x] + from[-y * given->psf_nx - x]);
        j->images->weight_sums[m] = *to;
    }
    j->cut = (vic_cut_kernel){{j->psf, 2 * g.nx, 2 * g.ny}, reach_x, reach_y};
    if (reach_x >= given->geometry.nx - 1 && reach_y >= given->geometry.ny - 1)
        return VIC_OK;
    j->psf_doubt = VIC_NEW(float, 4 * j->pixels);
    if (!j->psf_doubt)
        return VIC_OUT_OF_MEMORY(error);
    vic_imitate_missing_lags(j->cut, j->psf_doubt);
    return VIC_OK;
}

static double scatter_of(const job *j, const float *residual) {
    return vic_robust_sigma_within(residual, j->observed, j->pixels);
}

static void pose_problem(job *j) {
    const vic_foreign_plane *given = j->given;
    vic_images *images = j->images;
    vic_problem *p = &j->problem;
    images->beam = given->beam ? *given->beam : vic_fit_beam(j->psf, vic_doubled(p->geometry));
    images->jvm_factor = vic_jvm_factor(j->psf, vic_doubled(p->geometry), images->beam);
    double guess = fmax(FIRST_NOISE * scatter_of(j, images->residual),
                        LEAST_NOISE * vic_peak(images->residual, j->pixels));
    p->term_count = given->term_count;
    p->psf = j->psf;
    p->psf_doubt = j->psf_doubt;
    p->beam = images->beam;
    p->mask = memchr(images->mask, 0, j->pixels) ? images->mask : NULL;
    p->observed = memchr(j->observed, 0, j->pixels) ? j->observed : NULL;
    p->noise = given->noise > 0 ? given->noise : fmax(guess, FLT_MIN);
    p->noise_is_known = given->noise > 0;
    p->is_signed = given->is_signed;
    p->primary_beam = j->primary_beam;
    p->model = images->model;
    p->residual = images->residual;
    p->device = given->device;
    p->ranks = VIC_ALONE;
    p->plane = given->plane;
}

/* Adds `step` to all the terms of the model, and takes its response from the residual. */
static vic_status apply_step(const job *j, const float *step, vic_error *error) {
    VIC_AUTO_PTR(vic_ledger) ledger = NULL;
    VIC_TRY(vic_ledger_create(&j->problem, 0, &ledger, error));
    vic_ledger_try(ledger, step);
    vic_ledger_keep(ledger, step);
    return VIC_OK;
}

/* The noise as the longer baselines show it, which broad emission that CLEAN has left does not
   raise. It is that of second differences over half a beam, and `residual` is left holding those.
 */
static double fine_noise(const job *j, float *residual) {
    vic_geometry g = j->problem.geometry;
    int step = (int)VIC_CLAMP(vic_beam_pixels(&j->problem) / 2, 1, VIC_MAX(j->cut.reach_x / 2, 1));
    const float *psf = j->psf + 2 * j->pixels + g.nx;
    double gain = 2 * step < g.nx ? 6 - 8 * psf[step] + 2 * psf[2 * step] : 0;
    if (!(gain > LEAST_FINE_GAIN))
        return INFINITY;
    size_t count = 0;
    for (size_t i = 0; i + 2 * step < j->pixels; i++)
        if (j->observed[i] && j->observed[i + 2 * step])
            residual[count++] = residual[i] - 2 * residual[i + step] + residual[i + 2 * step];
    return vic_robust_sigma(residual, count) / sqrt(gain);
}

/* CLEANs a copy of the whole field down to its noise. `step` gets the components. */
static vic_status survey(job *j, float *step, vic_error *error) {
    VIC_AUTO float *residual = VIC_NEW(float, j->values);
    if (!residual)
        return VIC_OUT_OF_MEMORY(error);
    vic_problem trial = j->problem;
    trial.model = step;
    trial.residual = memcpy(residual, j->problem.residual, j->values * sizeof *residual);
    vic_clean_settings clean = {VIC_MULTISCALE, .niter = -1, .gain = 0.1, .cyclefactor = 1};
    VIC_AUTO_PTR(vic_ledger) ledger = NULL;
    double doubt = 0;
    if (j->psf_doubt) {
        VIC_TRY(vic_ledger_create(&trial, 0, &ledger, error));
        VIC_TRY(vic_ledger_doubt(ledger, &doubt, error));
    }
    VIC_TRY(vic_clean(&trial, &clean, &(vic_outcome){0}, error));
    if (ledger)
        VIC_TRY(vic_ledger_doubt(ledger, &doubt, error));
    double scatter = scatter_of(j, residual);
    double thermal = NOISE_PER_RESIDUAL * fmin(scatter, fine_noise(j, residual));
    double noise = hypot(thermal, DOUBT_IN_NOISE * doubt);
    if (!j->problem.noise_is_known)
        j->problem.noise = fmax(noise, j->problem.noise);
    return VIC_OK;
}

/* A method with a likelihood needs the noise, and a PSF that is positive semi-definite. It finds
   the first Taylor term, once CLEAN has found the others. */
static vic_status run_with_likelihood(job *j, vic_error *error) {
    const vic_deconvolver *method = &j->given->deconvolver;
    vic_problem *p = &j->problem;
    VIC_AUTO float *step = VIC_NEW_ZEROED(float, j->values);
    VIC_AUTO float *residual = VIC_NEW(float, j->pixels);
    if (!step || !residual)
        return VIC_OUT_OF_MEMORY(error);
    if (!p->noise_is_known || p->term_count > 1)
        VIC_TRY(survey(j, step, error));
    memset(step, 0, j->pixels * sizeof *step);
    if (p->term_count > 1)
        VIC_TRY(apply_step(j, step, error));

    vic_problem first = *p;
    first.term_count = 1;
    first.model = memcpy(step, p->model, j->pixels * sizeof *step);
    first.residual = memcpy(residual, p->residual, j->pixels * sizeof *residual);
    VIC_AUTO float *extended = j->psf_doubt ? VIC_NEW(float, 4 * j->pixels) : NULL;
    if (j->psf_doubt && !extended)
        return VIC_OUT_OF_MEMORY(error);
    if (extended) {
        VIC_TRY(vic_extend_kernel(j->cut, extended, error));
        first.psf = extended;
        /* That PSF can fit its own error, so what a method leaves says nothing of the noise. */
        first.noise_is_known = true;
    }
    VIC_TRY(
        method->run(method->settings, &first, &j->images->outcome, &j->images->findings, error));
    for (size_t i = 0; i < j->values; i++)
        step[i] = i < j->pixels ? step[i] - p->model[i] : 0;
    return apply_step(j, step, error);
}

static vic_status deconvolve(job *j, vic_error *error) {
    const vic_deconvolver *method = &j->given->deconvolver;
    vic_images *images = j->images;
    if (!method->run)
        return VIC_OK;
    if (!memchr(images->mask, 1, j->pixels)) {
        images->outcome.stop_reason = VIC_STOP_EMPTY_MASK;
        return VIC_OK;
    }
    if (method->has_likelihood)
        return run_with_likelihood(j, error);
    return method->run(method->settings, &j->problem, &images->outcome, &images->findings, error);
}

static void return_to_given_grid(job *j) {
    const vic_foreign_plane *given = j->given;
    vic_images *images = j->images;
    VIC_AUTO float *found = vic_take_map(&images->findings, "mask");
    for (size_t i = 0; found && i < j->pixels; i++)
        images->mask[i] = found[i] != 0;
    if (!found && !given->mask && !(given->primary_beam && given->pbmask > 0))
        free(vic_steal(&images->mask));
    crop(j, images->mask, 1, sizeof *images->mask);
    crop(j, images->model, given->term_count, sizeof(float));
    crop(j, images->residual, given->term_count, sizeof(float));
    for (int i = 0; i < images->findings.map_count; i++)
        crop(j, images->findings.maps[i].pixels, images->findings.maps[i].planes, sizeof(float));
    const vic_found_map *std = vic_find_map(&images->findings, "std");
    const vic_found_map *samples = vic_find_map(&images->findings, "samples");
    images->std = std ? std->pixels : NULL;
    images->samples = samples ? samples->pixels : NULL;
    images->sample_count = samples ? samples->planes : 0;
}

static vic_status restore(job *j, vic_error *error) {
    const vic_foreign_plane *given = j->given;
    vic_images *images = j->images;
    images->residual_rms = scatter_of(j, images->residual);
    images->thermal_noise = given->noise > 0 ? given->noise : images->residual_rms;
    images->variance_scale = images->chi_squared = NAN;
    images->flux = vic_sum(images->model, j->pixels);
    return_to_given_grid(j);
    /* Pixels without data stay as they came. */
    size_t pixels = vic_pixel_count(given->geometry);
    crop(j, j->observed, 1, sizeof *j->observed);
    for (size_t i = 0; i < pixels * given->term_count; i++)
        images->residual[i] = j->observed[i % pixels] ? images->residual[i] : given->residual[i];
    return vic_restore(images, given->term_count, error);
}

vic_status vic_deconvolve_foreign(const vic_foreign_plane *plane, const vic_progress *progress,
                                  vic_images **images, vic_error *error) {
    vic_geometry g = plane->geometry;
    g.nx += g.nx % 2;
    g.ny += g.ny % 2;
    __attribute__((cleanup(end_job))) job j = {plane,
                                               {g, .progress = progress},
                                               vic_pixel_count(g),
                                               .values = vic_pixel_count(g) * plane->term_count};
    j.images = VIC_NEW_ZEROED(vic_images, 1);
    if (!j.images)
        return VIC_OUT_OF_MEMORY(error);
    j.images->geometry = plane->geometry;
    j.images->term_count = j.images->model_term_count = plane->term_count;
    VIC_TRY(take_images(&j, error));
    VIC_TRY(take_psfs(&j, error));
    pose_problem(&j);
    double began = vic_seconds();
    VIC_TRY(deconvolve(&j, error));
    j.images->seconds.deconvolution = vic_seconds() - began;
    VIC_TRY(restore(&j, error));
    *images = vic_steal(&j.images);
    return VIC_OK;
}
