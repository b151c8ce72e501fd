#include "selfcal/sky_fit.h"

#include <stdlib.h>
#include <string.h>

#include "selfcal/complexity.h"
#include "selfcal/quasi_newton.h"

/* The prior on the logarithm of a station's mean gain, and that logarithm over its unknown. */
#define MEAN_GAIN_SPREAD 0.05
#define MEAN_GAIN_UNIT 2.0f

enum {
    FIRST_GAIN_STEPS = 8,
    GAIN_STEPS = 2, /* from those of the last evaluation */
};

struct vic_sky_fit {
    const vic_fit_data *data;
    const vic_fit_terms *terms;
    const vic_fourier_sum_loops *summer;
    const vic_batch_loops *solver;
    size_t batch_count;
    vic_batch **batches;
    bool has_gains;
    float *weights, *mean_gains, *image, *sum_work, *newton_work;
    vic_complex *model;
    double chi_squared;
};

void vic_fit_data_free(vic_fit_data *data) {
    if (!data)
        return;
    free(data->points);
    vic_fourier_sum_free(data->sum);
    free(data);
}

static void take_interval(const vic_averages *averages, size_t cell, double variance_scale,
                          vic_fit_data *data, double (*uv)[2]) {
    const vic_visibilities *points = averages->points;
    const vic_timeline *timeline = averages->timeline;
    for (size_t k = timeline->first[cell]; k < timeline->first[cell + 1]; k++) {
        for (int axis = 0; axis < 2; axis++)
            uv[data->count][axis] = vic_point_uv(points, k, axis) * data->field.cell;
        data->points[data->count++] = (vic_fit_point){
            vic_scaled(points->value[k], 1 / data->field.flux),
            variance_scale / points->weight[k] / pow(data->field.flux, 2),
            timeline->station[points->rows[k].antenna1],
            timeline->station[points->rows[k].antenna2],
            data->interval_count,
            vic_point_length(points, k) < data->field.within_site,
        };
    }
    data->interval_count += timeline->first[cell] < timeline->first[cell + 1];
}

vic_fit_data *vic_fit_data_create(const vic_averages *averages, double variance_scale,
                                  const vic_search_field *field, size_t most) {
    const vic_timeline *timeline = averages->timeline;
    size_t all = averages->points->row_count, bands = timeline->band_count;
    VIC_AUTO double(*uv)[2] = vic_alloc(all, sizeof *uv);
    VIC_AUTO_PTR(vic_fit_data) data = VIC_NEW(vic_fit_data, 1);
    if (!data)
        return NULL;
    *data = (vic_fit_data){*field, timeline->station_count, .points = VIC_NEW(vic_fit_point, all)};
    if (!uv || !data->points)
        return NULL;
    /* Each span begins with another band, so that no band is always the one taken. */
    for (size_t span = 0, seen = 0; span < timeline->count; span++)
        for (size_t turn = 0; turn < bands; turn++) {
            size_t cell = span * bands + (span + turn) % bands;
            if (data->count * all <= seen * most)
                take_interval(averages, cell, variance_scale, data, uv);
            seen += timeline->first[cell + 1] - timeline->first[cell];
        }
    for (const vic_fit_point *p = data->points; p < data->points + data->count; p++)
        data->amplitude += p->is_within_site ? 0 : vic_power(p->value) / data->count;
    data->amplitude = sqrt(data->amplitude);
    data->sum = vic_fourier_sum_create(field->side, data->count, (const double(*)[2])uv);
    return data->sum ? vic_steal(&data) : NULL;
}

size_t vic_sky_size(const vic_fit_data *data) {
    return VIC_ROUND_UP(vic_sky_pixels(data) + 1 + data->station_count, VIC_NEWTON_BLOCK);
}

float vic_mean_gain(const vic_fit_data *data, const float *sky, int station) {
    return expf(MEAN_GAIN_UNIT * sky[vic_sky_pixels(data) + 1 + station]);
}

void vic_sky_fit_free(vic_sky_fit *fit) {
    if (!fit)
        return;
    for (size_t k = 0; fit->batches && k < fit->batch_count; k++)
        vic_batch_free(fit->batches[k]);
    void *arrays[] = {fit->batches,  fit->weights,     fit->mean_gains, fit->image,
                      fit->sum_work, fit->newton_work, fit->model,      fit};
    for (size_t i = 0; i < VIC_COUNT(arrays); i++)
        free(arrays[i]);
}

vic_sky_fit *vic_sky_fit_create(const vic_fit_data *data) {
    VIC_AUTO_PTR(vic_sky_fit) fit = VIC_NEW(vic_sky_fit, 1);
    if (!fit)
        return NULL;
    size_t batches = VIC_CEIL_DIV(data->interval_count, VIC_BATCH);
    *fit = (vic_sky_fit){
        .data = data,
        .summer = VIC_SIMD_PICK(vic_fourier_summer),
        .solver = VIC_SIMD_PICK(vic_batch_solver),
        .batch_count = batches,
        .batches = VIC_NEW_ZEROED(vic_batch *, batches),
            .weights = VIC_NEW(float, data->count),
                .mean_gains = VIC_NEW(float, data->station_count),
                    .image = VIC_NEW(float, vic_sky_pixels(data)),
                                     .sum_work = VIC_NEW(float, vic_fourier_sum_work(data->sum)),
                                         .newton_work =
                                             VIC_NEW(float, VIC_NEWTON_VECTORS *vic_sky_size(data)),
                                                                .model = VIC_NEW(vic_complex, data->count),
                                                                };
    if (!fit->batches || !fit->weights || !fit->mean_gains || !fit->image || !fit->sum_work ||
        !fit->newton_work || !fit->model)
        return NULL;
    for (size_t k = 0; k < batches; k++) {
        fit->batches[k] = vic_batch_create(data->station_count);
        if (!fit->batches[k])
            return NULL;
    }
    return vic_steal(&fit);
}

/* The model includes the stations' mean gains. */
static void predict(vic_sky_fit *fit, const float *sky) {
    const vic_fit_data *data = fit->data;
    size_t pixels = vic_sky_pixels(data);
#pragma omp simd
    for (size_t i = 0; i < pixels; i++)
        fit->image[i] = sky[i] * sky[i];
    fit->summer->forward(data->sum, fit->image, fit->model, fit->sum_work);
    for (int s = 0; s < data->station_count; s++)
        fit->mean_gains[s] = vic_mean_gain(data, sky, s);
    for (size_t k = 0; k < data->count; k++) {
        const vic_fit_point *p = &data->points[k];
        fit->model[k].re += p->is_within_site ? vic_extended_flux(data, sky) : 0;
        fit->model[k] = vic_scaled(fit->model[k], fit->mean_gains[p->a] * fit->mean_gains[p->b]);
    }
}

/* Returns what their priors cost. */
static double solve_gains(vic_sky_fit *fit) {
    const vic_fit_point *p = fit->data->points;
    double cost = 0;
    for (size_t index = 0, k = 0; index < fit->batch_count; index++) {
        vic_batch *batch = fit->batches[index];
        vic_batch_clear_matches(batch);
        for (; k < fit->data->count && p[k].interval / VIC_BATCH == index; k++) {
            vic_match match = {
                vic_scaled(vic_correlate(p[k].value, fit->model[k]), fit->weights[k]),
                fit->weights[k] * vic_power(fit->model[k])};
            vic_batch_add(batch, p[k].interval % VIC_BATCH, p[k].a, p[k].b, match);
        }
        if (!fit->has_gains)
            vic_batch_seed(batch, fit->terms->priors);
        cost += fit->solver->refine(batch, fit->terms->priors, fit->terms->fits_amplitudes,
                                    fit->has_gains ? GAIN_STEPS : FIRST_GAIN_STEPS);
    }
    fit->has_gains = true;
    return cost;
}

/* Turns the model into the gradient of half of chi-squared in the sky's visibilities. The gains are
   at their best, so their own change adds nothing. `others` follows the pixels in the gradient. */
static void compare(vic_sky_fit *fit, float *others) {
    double chi_squared = 0;
    for (size_t k = 0; k < fit->data->count; k++) {
        const vic_fit_point *p = &fit->data->points[k];
        const vic_batch *batch = fit->batches[p->interval / VIC_BATCH];
        int lane = p->interval % VIC_BATCH;
        vic_complex gain =
            vic_correlate(vic_batch_gain(batch, lane, p->a), vic_batch_gain(batch, lane, p->b));
        vic_complex residual = vic_minus(vic_times(gain, fit->model[k]), p->value);
        vic_complex slope = vic_scaled(vic_correlate(residual, gain), fit->weights[k]);
        float stretch = MEAN_GAIN_UNIT * vic_correlate(slope, fit->model[k]).re;
        chi_squared += fit->weights[k] * vic_power(residual);
        fit->model[k] = vic_scaled(slope, fit->mean_gains[p->a] * fit->mean_gains[p->b]);
        if (p->is_within_site)
            others[0] += fit->model[k].re;
        others[1 + p->a] += stretch;
        others[1 + p->b] += stretch;
    }
    fit->chi_squared = chi_squared;
}

static double price_others(const vic_sky_fit *fit, const float *others, float *gradient) {
    double cost = 0, precision = pow(MEAN_GAIN_UNIT / MEAN_GAIN_SPREAD, 2);
    gradient[0] *= 2 * others[0];
    int stations = fit->data->station_count;
    double mean = 0;
    for (int i = 1; i <= stations; i++) {
        cost += precision * others[i] * others[i] / 2;
        gradient[i] += precision * others[i];
        mean += gradient[i] / stations;
    }
    /* The mean gains keep a product of 1, and so leave the flux scale as it is. */
    for (int i = 1; i <= stations; i++)
        gradient[i] = fit->terms->fits_amplitudes ? gradient[i] - mean : 0;
    return cost;
}

static double evaluate(void *context, const float *sky, float *gradient) {
    vic_sky_fit *fit = context;
    const vic_fit_data *data = fit->data;
    size_t pixels = vic_sky_pixels(data);
    predict(fit, sky);
    double cost = solve_gains(fit);
    memset(gradient + pixels, 0, (vic_sky_size(data) - pixels) * sizeof *gradient);
    compare(fit, gradient + pixels);
    fit->summer->adjoint(data->sum, fit->model, gradient, fit->sum_work);
#pragma omp simd
    for (size_t i = 0; i < pixels; i++)
        gradient[i] *= 2 * sky[i];
    return cost + fit->chi_squared / 2 + price_others(fit, sky + pixels, gradient + pixels) +
           vic_price_complexity(data->field.side, sky, fit->terms->strength, gradient);
}

vic_fit_score vic_fit_sky(vic_sky_fit *fit, const vic_fit_terms *terms, float *sky) {
    const vic_fit_data *data = fit->data;
    fit->terms = terms;
    fit->has_gains = false;
    for (size_t k = 0; k < data->count; k++)
        fit->weights[k] =
            1 / vic_fit_variance(data, terms, data->points[k].value, data->points[k].variance);
    /* Where a root changes sign the image has a dark line, which no small step removes. */
    for (size_t i = 0; i < vic_sky_pixels(data); i++)
        sky[i] = fabsf(sky[i]);
    vic_objective objective = {vic_sky_size(data), evaluate, fit, fit->newton_work};
    double cost = VIC_SIMD_PICK(vic_quasi_newton)
                      ->minimise(&objective, sky, terms->most_steps, terms->tolerance);
    return (vic_fit_score){cost, fit->chi_squared};
}

void vic_fit_gain_scatter(const vic_sky_fit *fit, int station, double *amplitude, double *phase) {
    double count = 0;
    size_t last = SIZE_MAX;
    *amplitude = *phase = 0;
    for (const vic_fit_point *p = fit->data->points; p < fit->data->points + fit->data->count; p++)
        if ((p->a == station || p->b == station) && p->interval != last) {
            last = p->interval;
            vic_complex gain =
                vic_batch_gain(fit->batches[last / VIC_BATCH], last % VIC_BATCH, station);
            count++;
            *amplitude += (pow(logf(vic_power(gain)) / 2, 2) - *amplitude) / count;
            *phase += (pow(atan2f(gain.im, gain.re), 2) - *phase) / count;
        }
}
