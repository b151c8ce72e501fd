#include "selfcal/scans.h"

#include <stdlib.h>

#include "base/statistics.h"
#include "calibrate/noise.h"
#include "selfcal/solve.h"

/* Seconds. Integrations further apart are taken to be scan averages already. */
#define LONGEST_PAUSE 200.0
/* The share of the signal's power that averaging may lose, as to phases of 8 degrees rms. */
#define TOLERATED_LOSS 0.02
/* Stored weights within this factor of the scatter are believed. Data that come as scan averages
   show no scatter, and their changes are mostly signal: then weights may claim far less noise. */
#define BELIEVED_FACTOR 1.7
#define UNCHECKED_FACTOR 400.0

enum {
    STEADYING_ROUNDS = 4,
    FEWEST_ROWS = 3, /* that show an average's scatter */
};

/* Weighted sums of squares of the rows in one average. */
typedef struct {
    double power, scatter;
    int rows;
} spread;

void vic_scans_free(vic_scans *scans) {
    if (!scans)
        return;
    free(scans->spans);
    vic_averages_free(scans->averages);
    free(scans->steadying);
    free(scans);
}

/* With its weight as the power. */
static vic_match sum_channels(const vic_visibilities *data, const vic_row *row) {
    vic_match sum = {0};
    for (size_t i = row->first; i < row->first + data->bands[row->band].count; i++) {
        sum.cross.re += data->weight[i] * data->value[i].re;
        sum.cross.im += data->weight[i] * data->value[i].im;
        sum.power += data->weight[i];
    }
    return sum;
}

static vic_complex average_of(const vic_averages *averages, const vic_row *row, uint32_t r) {
    vic_complex value = averages->points->value[averages->point_of_row[r]];
    return (vic_complex){value.re, row->antenna1 < row->antenna2 ? value.im : -value.im};
}

static size_t usable_rows(const vic_timeline *timeline) {
    return timeline->first[timeline->count * timeline->band_count];
}

/* NULL if out of memory. */
static spread *measure_spreads(const vic_visibilities *data, const vic_timeline *timeline,
                               const vic_averages *averages) {
    spread *spreads = VIC_NEW_ZEROED(spread, averages->points->row_count);
    for (size_t i = 0; spreads && i < usable_rows(timeline); i++) {
        uint32_t r = timeline->rows[i];
        vic_match sum = sum_channels(data, &data->rows[r]);
        vic_complex value = vic_scaled(sum.cross, 1 / sum.power);
        spread *s = &spreads[averages->point_of_row[r]];
        s->power += (double)sum.power * vic_power(value);
        s->scatter += (double)sum.power *
                      vic_power(vic_minus(value, average_of(averages, &data->rows[r], r)));
        s->rows++;
    }
    return spreads;
}

/* The mean over the averages whose rows each stand clear of the noise. */
static double coherence_loss(const spread *spreads, size_t count, double variance_scale) {
    double loss = 0, strong = 0;
    for (const spread *s = spreads; s < spreads + count; s++) {
        double noise = 2 * variance_scale, signal = s->power - noise * s->rows;
        if (s->rows > 1 && signal > 5 * noise * s->rows) {
            loss += (s->scatter - noise * (s->rows - 1)) / signal;
            strong++;
        }
    }
    return strong ? loss / strong : 0;
}

/* Each row is turned towards its own average. If the phases may be anything, the first round has no
   average to trust, and takes a point source. */
static void match_averages(const vic_visibilities *data, const vic_timeline *timeline,
                           const vic_averages *averages, const spread *first_round,
                           vic_match *matches) {
    for (size_t i = 0; i < usable_rows(timeline); i++) {
        uint32_t r = timeline->rows[i], k = averages->point_of_row[r];
        vic_complex model = average_of(averages, &data->rows[r], r);
        if (first_round)
            model = (vic_complex){sqrt(first_round[k].power / averages->points->weight[k]), 0};
        vic_match sum = sum_channels(data, &data->rows[r]);
        matches[r] = (vic_match){vic_correlate(sum.cross, model), sum.power * vic_power(model)};
    }
}

/* Replaces the averages and their spreads. */
static vic_status steady(const vic_visibilities *data, const vic_timeline *timeline,
                         bool has_phases, vic_scans *scans, spread **spreads, vic_error *error) {
    VIC_AUTO vic_spans *integrations = vic_cut_spans(timeline, 0, INFINITY);
    VIC_AUTO vic_match *matches = VIC_NEW_ZEROED(vic_match, data->row_count);
    VIC_AUTO vic_gain_prior *priors = VIC_NEW_ZEROED(vic_gain_prior, timeline->station_count);
    VIC_AUTO_PTR(vic_visibilities) steadied = NULL;
    if (!integrations || !matches || !priors)
        return VIC_OUT_OF_MEMORY(error);
    vic_gain_plan plan = {.spans = integrations, .priors = priors};
    for (int round = 0; round < STEADYING_ROUNDS; round++) {
        match_averages(data, timeline, scans->averages, round || has_phases ? NULL : *spreads,
                       matches);
        VIC_TRY(vic_solve_gains(data, timeline, matches, &plan, scans->steadying, NULL, error));
        VIC_TRY(vic_apply_gains(data, timeline, scans->steadying, &steadied, error));
        vic_averages_free(vic_steal(&scans->averages));
        VIC_TRY(vic_average(steadied, steadied->value, timeline, scans->spans, &scans->averages,
                            error));
    }
    free(*spreads);
    *spreads = measure_spreads(steadied, timeline, scans->averages);
    return *spreads ? VIC_OK : VIC_OUT_OF_MEMORY(error);
}

/* `bound` is the noise of an image, which the most sensitive baselines set. On those, slight
   changes of the gains outweigh the thermal noise; the median baseline does not see them. */
static vic_status typical_scale(const spread *spreads, size_t count, bool has_hands, double bound,
                                double *scale, vic_error *error) {
    VIC_AUTO float *ratios = VIC_NEW(float, count);
    if (!ratios)
        return VIC_OUT_OF_MEMORY(error);
    size_t known = 0;
    for (const spread *s = spreads; s < spreads + count; s++)
        if (s->rows >= FEWEST_ROWS && s->scatter > 0)
            ratios[known++] = s->scatter / (2 * (s->rows - 1)) / bound;
    *scale = bound * (known ? fmin(vic_quantile(ratios, known, 0.5), 1) : 1);
    double most = known || has_hands ? BELIEVED_FACTOR : UNCHECKED_FACTOR;
    if (1 / BELIEVED_FACTOR < *scale && *scale < most)
        *scale = 1;
    return VIC_OK;
}

vic_status vic_average_scans(const vic_visibilities *data, const vic_timeline *timeline,
                             vic_scan_settings settings, vic_scans **result, vic_error *error) {
    VIC_AUTO_PTR(vic_scans) scans = VIC_NEW_ZEROED(vic_scans, 1);
    if (!scans)
        return VIC_OUT_OF_MEMORY(error);
    scans->spans =
        vic_cut_spans(timeline, fmin(vic_scan_pause(timeline), LONGEST_PAUSE), settings.length);
    scans->steadying = vic_unit_gains(timeline);
    if (!scans->spans || !scans->steadying)
        return VIC_OUT_OF_MEMORY(error);
    VIC_TRY(vic_average(data, data->value, timeline, scans->spans, &scans->averages, error));
    size_t count = scans->averages->points->row_count;
    VIC_AUTO spread *spreads = measure_spreads(data, timeline, scans->averages);
    if (!spreads)
        return VIC_OUT_OF_MEMORY(error);

    double *scale = &scans->variance_scale;
    *scale = settings.variance_scale;
    if (settings.variance_scale == 0)
        VIC_TRY(vic_variance_scale(data, scale, error));
    scans->is_steadied = coherence_loss(spreads, count, *scale) > TOLERATED_LOSS;
    if (scans->is_steadied)
        VIC_TRY(steady(data, timeline, settings.has_phases, scans, &spreads, error));
    if (settings.variance_scale == 0)
        VIC_TRY(typical_scale(spreads, count, data->hand_variance_scale > 0, *scale, scale, error));
    *result = vic_steal(&scans);
    return VIC_OK;
}
