#include "mask/automask.h"

#include <stdlib.h>
#include <string.h>

#include "base/statistics.h"
#include "mask/background.h"
#include "mask/morphology.h"

/* Below this part of its peak, a smoothed mask is the transform's rounding. */
#define LEAST_CUT 1e-5

struct vic_automask {
    vic_problem problem;
    vic_automask_settings settings;
    double sidelobe;
    size_t pixels;
    uint8_t *mask;
    size_t size; /* of the mask */
    uint8_t *limit;
    uint8_t *emission; /* the part of the mask that may grow: all but absorption */
    uint8_t *found;
    uint32_t *queue;
    float *smoothed;
    int updates;
    bool is_frozen;
};

static void lay_out(vic_automask *a) {
    const uint8_t *given = a->problem.mask, *observed = a->problem.observed;
    const float *beam = a->problem.primary_beam;
    bool is_start = a->settings.starts_from_mask;
    for (size_t i = 0; i < a->pixels; i++) {
        a->limit[i] = (!observed || observed[i]) && (!beam || beam[i] > a->settings.pbmask) &&
                      (is_start || !given || given[i]);
        a->emission[i] = a->mask[i] = is_start && given && given[i];
    }
    a->size = vic_mask_size(a->mask, a->pixels);
    a->updates = a->size > 0;
}

vic_status vic_automask_create(const vic_problem *problem, const vic_automask_settings *settings,
                               double sidelobe, vic_automask **result, vic_error *error) {
    VIC_AUTO_PTR(vic_automask) a = VIC_NEW(vic_automask, 1);
    if (!a)
        return VIC_OUT_OF_MEMORY(error);
    *a =
        (vic_automask){*problem, *settings, sidelobe, .pixels = vic_pixel_count(problem->geometry)};
    a->mask = VIC_NEW(uint8_t, a->pixels);
    a->limit = VIC_NEW(uint8_t, a->pixels);
    a->emission = VIC_NEW(uint8_t, a->pixels);
    a->found = VIC_NEW(uint8_t, a->pixels);
    a->queue = VIC_NEW(uint32_t, a->pixels);
    a->smoothed = VIC_NEW(float, a->pixels);
    if (!a->mask || !a->limit || !a->emission || !a->found || !a->queue || !a->smoothed)
        return VIC_OUT_OF_MEMORY(error);
    lay_out(a);
    *result = vic_steal(&a);
    return VIC_OK;
}

void vic_automask_free(vic_automask *a) {
    if (!a)
        return;
    free(a->mask);
    free(a->limit);
    free(a->emission);
    free(a->found);
    free(a->queue);
    free(a->smoothed);
    free(a);
}

const uint8_t *vic_automask_pixels(const vic_automask *a) {
    return a->mask;
}

/* Without `fastnoise`, it leaves out the mask, or failing that what Chauvenet's criterion does. */
static vic_background measure_background(vic_automask *a) {
    const float *residual = a->problem.residual;
    vic_background all = vic_measure_background(residual, a->limit, a->pixels);
    if (a->settings.fastnoise)
        return all;
    double outlier = sqrt(2 * log((double)a->pixels) - log(log((double)a->pixels))) * all.sigma;
    for (size_t i = 0; i < a->pixels; i++)
        a->found[i] =
            a->limit[i] && (a->size ? !a->mask[i] : fabs(residual[i] - all.median) < outlier);
    vic_background rest = vic_measure_background(residual, a->found, a->pixels);
    return rest.sigma > 0 ? rest : all;
}

static float peak_within_limit(const vic_automask *a) {
    float peak = 0;
#pragma omp simd reduction(max : peak)
    for (size_t i = 0; i < a->pixels; i++)
        peak = VIC_MAX(fabsf(a->problem.residual[i]) * a->limit[i], peak);
    return peak;
}

static void find_outside(vic_automask *a, double low, double high) {
    const float *residual = a->problem.residual, below = (float)low, above = (float)high;
    const uint8_t *limit = a->limit;
    uint8_t *found = a->found;
    size_t pixels = a->pixels;
#pragma omp simd
    for (size_t i = 0; i < pixels; i++)
        found[i] = limit[i] & ((residual[i] < below) | (residual[i] > above));
}

/* In Stokes Q, U and V, emission has either sign. */
static void find_emission(vic_automask *a, double median, double level) {
    find_outside(a, a->problem.is_signed ? median - level : -INFINITY, median + level);
}

static void prune(vic_automask *a) {
    vic_geometry g = a->problem.geometry;
    vic_prune_mask(g, a->settings.minbeamfrac * vic_beam_area(a->problem.beam, g), a->queue,
                   a->found);
}

/* Widens what was found by the beam, and adds it to `mask`. */
static vic_status add_found(vic_automask *a, uint8_t *mask, vic_error *error) {
    if (!memchr(a->found, 1, a->pixels))
        return VIC_OK;
    for (size_t i = 0; i < a->pixels; i++)
        a->smoothed[i] = a->found[i];
    vic_beam beam = a->problem.beam;
    beam.major *= a->settings.smoothfactor;
    beam.minor *= a->settings.smoothfactor;
    if (beam.minor > 0)
        VIC_TRY(vic_convolve_with_beam(beam, a->problem.geometry, a->smoothed, a->smoothed, error));
    float cut = (float)fmax(a->settings.cutthreshold, LEAST_CUT) * vic_peak(a->smoothed, a->pixels);
    for (size_t i = 0; i < a->pixels; i++)
        mask[i] |= a->limit[i] & (a->smoothed[i] >= cut);
    return VIC_OK;
}

static vic_status grow(vic_automask *a, double median, double level, vic_error *error) {
    find_emission(a, median, level);
    vic_grow_mask(a->problem.geometry, a->emission, a->settings.growiterations, a->queue, a->found);
    if (a->settings.dogrowprune)
        prune(a);
    return add_found(a, a->emission, error);
}

vic_status vic_automask_update(vic_automask *a, bool is_last, bool *has_grown, vic_error *error) {
    const vic_automask_settings *s = &a->settings;
    *has_grown = false;
    if (a->is_frozen)
        return VIC_OK;
    vic_background noise = measure_background(a);
    double sidelobes = s->sidelobethreshold * a->sidelobe * peak_within_limit(a);
    if (a->updates++ && s->growiterations)
        VIC_TRY(grow(a, noise.median, fmax(sidelobes, s->lownoisethreshold * noise.sigma), error));
    find_emission(a, noise.median, fmax(sidelobes, s->noisethreshold * noise.sigma));
    prune(a);
    VIC_TRY(add_found(a, a->emission, error));
    if (s->negativethreshold > 0) {
        find_outside(a, noise.median - fmax(sidelobes, s->negativethreshold * noise.sigma),
                     INFINITY);
        VIC_TRY(add_found(a, a->mask, error));
    }
    for (size_t i = 0; i < a->pixels; i++)
        a->mask[i] |= a->emission[i];

    double before = (double)a->size;
    a->size = vic_mask_size(a->mask, a->pixels);
    *has_grown = (double)a->size > before;
    a->is_frozen = is_last && sidelobes <= s->noisethreshold * noise.sigma &&
                   100 * ((double)a->size - before) < s->minpercentchange * before;
    return VIC_OK;
}
