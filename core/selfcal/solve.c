#include "selfcal/solve.h"

#include <stdlib.h>

enum {
    NEWTON_STEPS = 8
};

typedef struct {
    const vic_visibilities *data;
    const vic_timeline *timeline;
    const vic_match *matches;
    const vic_gain_plan *plan;
    size_t groups, intervals; /* groups of bands; and those times the spans */
    double unit;              /* of the matches, which keeps their squares within a float's range */
} task;

void vic_match_rows(const vic_visibilities *data, const vic_complex *model, vic_match *matches) {
#pragma omp parallel for
    for (size_t r = 0; r < data->row_count; r++) {
        const vic_row *row = &data->rows[r];
        vic_match match = {0};
        for (size_t i = row->first; i < row->first + data->bands[row->band].count; i++) {
            vic_complex cross = vic_correlate(data->value[i], model[i]);
            match.cross.re += data->weight[i] * cross.re;
            match.cross.im += data->weight[i] * cross.im;
            match.power += data->weight[i] * vic_power(model[i]);
        }
        matches[r] = match;
    }
}

/* The bands of an interval go from this one, in steps of `groups`. */
static size_t first_band(const task *t, size_t interval) {
    return interval % t->groups;
}

static void gather(const task *t, size_t interval, vic_batch *batch) {
    const vic_timeline *timeline = t->timeline;
    float scale = 1 / t->unit;
    for (size_t band = first_band(t, interval); band < timeline->band_count; band += t->groups)
        VIC_EACH_ROW(r, timeline, t->plan->spans, interval / t->groups, band) {
            vic_match match = t->matches[*r];
            vic_batch_add(batch, interval % VIC_BATCH,
                          timeline->station[t->data->rows[*r].antenna1],
                          timeline->station[t->data->rows[*r].antenna2],
                          (vic_match){vic_scaled(match.cross, scale), match.power * scale});
        }
}

static void scatter(const task *t, size_t interval, const vic_batch *batch, vic_complex *gains) {
    size_t bands = t->timeline->band_count, span = interval / t->groups;
    for (size_t i = t->plan->spans->first[span]; i < t->plan->spans->first[span + 1]; i++)
        for (size_t band = first_band(t, interval); band < bands; band += t->groups)
            for (int s = 0; s < batch->station_count; s++)
                gains[(i * bands + band) * batch->station_count + s] =
                    vic_batch_gain(batch, interval % VIC_BATCH, s);
}

static void weigh_baseline(vic_match match, vic_complex gain, double unit, vic_gain_evidence *sum) {
    double size = hypot((double)gain.re, gain.im), power = match.power;
    double re = gain.re / size, im = gain.im / size;
    double along = match.cross.re * re + match.cross.im * im;
    double across = match.cross.im * re - match.cross.re * im, left = along - size * power;
    sum->phase.explained += unit * 2 * (along - match.cross.re);
    sum->phase.unexplained += unit * across * across / power;
    sum->amplitude.explained += unit * (size - 1) * (2 * along - (size + 1) * power);
    sum->amplitude.unexplained += unit * left * left / power;
    sum->phase.information = sum->amplitude.information += unit * 2 * power;
}

static void weigh_interval(const task *t, const vic_batch *batch, int lane,
                           vic_gain_evidence *sum) {
    int stations = 0, baselines = 0;
    for (int a = 0; a < batch->station_count; a++) {
        bool is_present = false;
        for (int b = 0; b < batch->station_count; b++) {
            vic_match match = a == b ? (vic_match){0} : vic_batch_match(batch, lane, a, b);
            is_present |= match.power > 0;
            if (b < a || !(match.power > 0))
                continue;
            baselines++;
            vic_complex gain =
                vic_correlate(vic_batch_gain(batch, lane, a), vic_batch_gain(batch, lane, b));
            weigh_baseline(match, gain, t->unit, sum);
        }
        stations += is_present;
    }
    int phases = VIC_CLAMP(stations - 1, 0, baselines), amplitudes = VIC_MIN(stations, baselines);
    sum->phase.gain_count += phases;
    sum->phase.closures += baselines - phases;
    sum->amplitude.gain_count += amplitudes;
    sum->amplitude.closures += baselines - amplitudes;
}

static void solve_batch(const task *t, size_t first, const vic_gain_prior *priors, vic_batch *batch,
                        vic_complex *gains, vic_gain_evidence *evidence) {
    size_t end = VIC_MIN(first + VIC_BATCH, t->intervals);
    vic_batch_clear_matches(batch);
    for (size_t interval = first; interval < end; interval++)
        gather(t, interval, batch);
    vic_batch_seed(batch, priors);
    VIC_SIMD_PICK(vic_batch_solver)->refine(batch, priors, t->plan->fits_amplitudes, NEWTON_STEPS);
    for (size_t interval = first; interval < end; interval++) {
        if (gains)
            scatter(t, interval, batch, gains);
        if (evidence)
            weigh_interval(t, batch, interval % VIC_BATCH, evidence);
    }
}

static void add_variance(vic_gain_variance *sum, vic_gain_variance part) {
    sum->explained += part.explained;
    sum->gain_count += part.gain_count;
    sum->unexplained += part.unexplained;
    sum->closures += part.closures;
    sum->information += part.information;
}

static double mean_power(const vic_match *matches, size_t count) {
    double sum = 0;
    for (size_t r = 0; r < count; r++)
        sum += matches[r].power;
    return sum > 0 ? sum / count : 1;
}

vic_status vic_solve_gains(const vic_visibilities *data, const vic_timeline *timeline,
                           const vic_match *matches, const vic_gain_plan *plan, vic_complex *gains,
                           vic_gain_evidence *evidence, vic_error *error) {
    size_t groups = plan->joins_bands ? 1 : timeline->band_count;
    task t = {data,
              timeline,
              matches,
              plan,
              groups,
              groups * plan->spans->count,
              mean_power(matches, data->row_count)};
    size_t batches = VIC_CEIL_DIV(t.intervals, VIC_BATCH);
    VIC_AUTO vic_gain_evidence *parts = VIC_NEW_ZEROED(vic_gain_evidence, batches);
    VIC_AUTO vic_gain_prior *priors = VIC_NEW(vic_gain_prior, timeline->station_count);
    if (!parts || !priors)
        return VIC_OUT_OF_MEMORY(error);
    for (int s = 0; s < timeline->station_count; s++)
        priors[s] =
            (vic_gain_prior){plan->priors[s].phase / t.unit, plan->priors[s].amplitude / t.unit};
    bool failed = false;
#pragma omp parallel reduction(|| : failed)
    {
        VIC_AUTO_PTR(vic_batch) batch = vic_batch_create(timeline->station_count);
        failed = !batch;
#pragma omp for schedule(dynamic)
        for (size_t k = 0; k < batches; k++)
            if (batch)
                solve_batch(&t, k * VIC_BATCH, priors, batch, gains, evidence ? parts + k : NULL);
    }
    if (failed)
        return VIC_OUT_OF_MEMORY(error);
    for (size_t k = 1; k < batches; k++) {
        add_variance(&parts->phase, parts[k].phase);
        add_variance(&parts->amplitude, parts[k].amplitude);
    }
    if (evidence)
        *evidence = *parts;
    return VIC_OK;
}
