#include "selfcal/compact.h"

#include <stdlib.h>

#include "base/statistics.h"
#include "selfcal/placing.h"
#include "selfcal/solve.h"

/* What the first fit expects of every station's gain, and the least that is then allowed to one
   whose gains seem steadier: the image takes up part of their scatter. */
#define AMPLITUDE_SPREAD 0.25
#define PHASE_SPREAD (20 * VIC_DEGREE)
#define LEAST_AMPLITUDE_SPREAD 0.1
#define LEAST_PHASE_SPREAD (2 * VIC_DEGREE)

/* The terms of sky_fit.h, for the search and then for the polish. */
#define SEARCH_FLOOR 0.01
#define SEARCH_TOLERANCE 0.3
#define POLISH_FLOOR 0.002
#define POLISH_TOLERANCE 0.05

/* The systematic noise starts at what leakage between polarisations usually leaves, and moves while
   chi-squared is further than this factor from 1. */
#define SYSTEMATIC 0.02
#define GOOD_FIT 1.2

enum {
    SEARCH_POINTS = 800,
    POLISH_POINTS = 4000,
    POLISH_ROUNDS = 4,
    MOST_STEPS = 200,
};

typedef struct {
    const vic_scans *scans;
    const vic_compact_settings *settings;
    vic_fit_data *data;
    vic_gain_prior *priors;
    vic_fit_terms terms;
    vic_compact_solution *out;
} task;

static void end_task(task *t) {
    vic_fit_data_free(t->data);
    free(t->priors);
    vic_compact_solution_free(t->out);
}

void vic_compact_solution_free(vic_compact_solution *solution) {
    if (!solution)
        return;
    free(solution->sky);
    free(solution->rival);
    free(solution->gains);
    vic_visibilities_free(solution->points);
    free(solution);
}

static vic_status take_points(task *t, size_t most, vic_error *error) {
    vic_fit_data_free(t->data);
    t->data =
        vic_fit_data_create(t->scans->averages, t->scans->variance_scale, &t->out->field, most);
    return t->data ? VIC_OK : VIC_OUT_OF_MEMORY(error);
}

static vic_gain_prior prior_of(const task *t, double amplitude, double phase) {
    return (vic_gain_prior){t->settings->has_phases ? 1 / (phase * phase) : 0,
                            1 / (amplitude * amplitude)};
}

static void learn_priors(task *t, const vic_sky_fit *fit) {
    for (int s = 0; s < t->data->station_count; s++) {
        double amplitude, phase;
        vic_fit_gain_scatter(fit, s, &amplitude, &phase);
        t->priors[s] = prior_of(t, hypot(sqrt(amplitude), LEAST_AMPLITUDE_SPREAD),
                                hypot(sqrt(phase), LEAST_PHASE_SPREAD));
    }
}

/* One station's gain may wander far, as with bad pointing. Held as tightly as the others, it would
   bend the image, so a first fit learns how steady each one is. */
static vic_status search(task *t, const vic_progress *progress, vic_error *error) {
    VIC_TRY(take_points(t, SEARCH_POINTS, error));
    VIC_AUTO_PTR(vic_sky_fit) fit = vic_sky_fit_create(t->data);
    t->priors = VIC_NEW(vic_gain_prior, t->data->station_count);
    t->out->sky = VIC_NEW(float, vic_sky_size(t->data));
    t->out->rival = VIC_NEW(float, vic_sky_size(t->data));
    if (!fit || !t->priors || !t->out->sky || !t->out->rival)
        return VIC_OUT_OF_MEMORY(error);
    for (int s = 0; s < t->data->station_count; s++)
        t->priors[s] = prior_of(t, AMPLITUDE_SPREAD, PHASE_SPREAD);
    t->terms = (vic_fit_terms){.systematic = SYSTEMATIC,
                               .floor = SEARCH_FLOOR,
                               .strength = 1,
                               .fits_amplitudes = t->settings->fits_amplitudes,
                               .priors = t->priors,
                               .most_steps = MOST_STEPS,
                               .tolerance = SEARCH_TOLERANCE};
    vic_fit_from_start(t->data, fit, &t->terms, t->settings->seed, 0, t->out->sky);
    learn_priors(t, fit);
    return vic_search_skies(t->data, &t->terms, t->settings->seed, progress, t->out->sky,
                            t->out->rival, &t->out->consensus, error);
}

/* The values less those that the gains take up. Amplitudes have priors, and count half. */
static double freedom(const vic_fit_data *data) {
    double stations = (1 + sqrt(1 + 8.0 * data->count / data->interval_count)) / 2;
    return fmax(2.0 * data->count - 1.5 * (stations - 1) * data->interval_count, 1);
}

/* Fits all the points, and learns how steady each station is and how much noise does not close. */
static vic_status polish(task *t, vic_error *error) {
    VIC_TRY(take_points(t, POLISH_POINTS, error));
    VIC_AUTO_PTR(vic_sky_fit) fit = vic_sky_fit_create(t->data);
    if (!fit)
        return VIC_OUT_OF_MEMORY(error);
    t->terms.floor = POLISH_FLOOR;
    t->terms.tolerance = POLISH_TOLERANCE;
    for (int round = 1;; round++) {
        double misfit = vic_fit_sky(fit, &t->terms, t->out->sky).chi_squared;
        t->out->chi_squared = misfit / freedom(t->data);
        t->out->variance_scale = misfit / (2.0 * t->data->count);
        if (round == POLISH_ROUNDS)
            break;
        learn_priors(t, fit);
        double factor = VIC_CLAMP(t->out->chi_squared, 0.5, 2);
        if (factor > GOOD_FIT || factor < 1 / GOOD_FIT)
            t->terms.systematic *= factor;
    }
    t->out->systematic = t->terms.systematic;
    t->out->extended_flux = vic_extended_flux(t->data, t->out->sky) * t->out->field.flux;
    return VIC_OK;
}

/* In Jy squared, before the gains are divided out. */
static double variance_of(const task *t, size_t k) {
    const vic_visibilities *points = t->scans->averages->points;
    double flux = t->out->field.flux, thermal = t->scans->variance_scale / points->weight[k];
    return flux * flux *
           vic_fit_variance(t->data, &t->terms, vic_scaled(points->value[k], 1 / flux),
                            thermal / (flux * flux));
}

static vic_status solve_all_gains(task *t, vic_error *error) {
    const vic_visibilities *points = t->scans->averages->points;
    const vic_timeline *timeline = t->scans->averages->timeline;
    VIC_AUTO vic_complex *model = VIC_NEW(vic_complex, points->row_count);
    VIC_AUTO vic_match *matches = VIC_NEW(vic_match, points->row_count);
    VIC_AUTO vic_spans *each = vic_cut_spans(timeline, 0, INFINITY);
    vic_complex *gains = t->out->gains = vic_unit_gains(timeline);
    if (!model || !matches || !each || !gains)
        return VIC_OUT_OF_MEMORY(error);
    VIC_TRY(vic_place_source(t->scans, t->settings->has_phases, t->out, model, error));
    for (size_t k = 0; k < points->row_count; k++) {
        float mean =
            vic_mean_gain(t->data, t->out->sky, timeline->station[points->rows[k].antenna1]) *
            vic_mean_gain(t->data, t->out->sky, timeline->station[points->rows[k].antenna2]);
        float weight = mean / variance_of(t, k);
        matches[k] = (vic_match){vic_scaled(vic_correlate(points->value[k], model[k]), weight),
                                 weight * mean * vic_power(model[k])};
    }
    vic_gain_plan plan = {each, false, t->terms.fits_amplitudes, t->priors};
    VIC_TRY(vic_solve_gains(points, timeline, matches, &plan, gains, NULL, error));
    for (size_t i = 0; i < vic_gain_count(timeline); i++)
        gains[i] =
            vic_scaled(gains[i], vic_mean_gain(t->data, t->out->sky, i % timeline->station_count));
    return VIC_OK;
}

static vic_status calibrate_points(task *t, vic_error *error) {
    const vic_averages *averages = t->scans->averages;
    VIC_TRY(vic_apply_gains(averages->points, averages->timeline, t->out->gains, &t->out->points,
                            error));
    vic_visibilities *points = t->out->points;
    for (size_t k = 0; k < points->row_count; k++) {
        points->weight[k] /= averages->points->weight[k] * variance_of(t, k);
        if (vic_point_length(points, k) < t->out->field.within_site)
            points->value[k].re -= t->out->extended_flux;
    }
    points->weight_sum = vic_sum(points->weight, points->sample_count);
    return VIC_OK;
}

vic_status vic_calibrate_compact(const vic_scans *scans, const vic_search_field *field,
                                 const vic_compact_settings *settings, const vic_progress *progress,
                                 vic_compact_solution **solution, vic_error *error) {
    __attribute__((cleanup(end_task)))
    task t = {scans, settings, .out = VIC_NEW_ZEROED(vic_compact_solution, 1)};
    if (!t.out)
        return VIC_OUT_OF_MEMORY(error);
    t.out->field = *field;
    VIC_TRY(search(&t, progress, error));
    VIC_TRY(polish(&t, error));
    VIC_TRY(solve_all_gains(&t, error));
    VIC_TRY(calibrate_points(&t, error));
    *solution = vic_steal(&t.out);
    return VIC_OK;
}
