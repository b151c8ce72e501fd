#include "calibrate/differences.h"

#include <complex.h>

#include "base/statistics.h"
#include "calibrate/sampling.h"

enum {
    LONGEST_RUN = 6,
    MOST_RUNS = 2048,
    RUN_CHANNELS = 6,     /* neighbouring channels read along each run in time */
    CORRELATION_LAGS = 5, /* 0 to 4 channels */
    ROW_SEARCH_BUDGET = 1 << 20,
    NEAR_GUESS = 16,
};

#define RAYLEIGH_VARIANCE (2 - M_PI / 2)

/* Finite differences ------------------------------------------------------------------------- */

/* The divided difference over all points of a run, and that over all but its last. */
typedef struct {
    int length;
    double top[LONGEST_RUN], lower[LONGEST_RUN];
} stencil;

static stencil stencil_at(const double *position, int length) {
    stencil s = {.length = length};
    for (int i = 0; i < length; i++) {
        double product = 1;
        for (int j = 0; j < length - 1; j++)
            product *= j == i ? 1 : position[i] - position[j];
        s.lower[i] = i < length - 1 ? 1 / product : 0;
        s.top[i] = i < length - 1 ? s.lower[i] / (position[i] - position[length - 1]) : 1 / product;
    }
    return s;
}

typedef struct {
    double complex value[LONGEST_RUN];
    double variance[LONGEST_RUN]; /* 1 / stored weight */
} run_samples;

/* False if any sample is unusable. */
static bool gather(const vic_visibilities *data, const size_t *first, size_t offset, int length,
                   run_samples *run) {
    for (int i = 0; i < length; i++) {
        size_t sample = first[i] + offset;
        if (data->weight[sample] <= 0)
            return false;
        run->value[i] = data->value[sample].re + I * data->value[sample].im;
        run->variance[i] = 1.0 / data->weight[sample];
    }
    return true;
}

/* Scaled so that its squared modulus estimates the variance scale. */
static double complex difference(const run_samples *run, const double *coefficient, int length) {
    double complex sum = 0;
    double variance = 0;
    for (int i = 0; i < length; i++) {
        sum += coefficient[i] * run->value[i];
        variance += coefficient[i] * coefficient[i] * run->variance[i];
    }
    return sum / sqrt(2 * variance);
}

static double inner(double complex a, double complex b) {
    return creal(a) * creal(b) + cimag(a) * cimag(b);
}

typedef struct {
    double top, lower, weight, weight_squared;
} tally;

/* Returns the highest difference. */
static double complex add_run(tally *sums, const run_samples *run, const stencil *s) {
    double complex top = difference(run, s->top, s->length);
    double complex lower = s->length > 1 ? difference(run, s->lower, s->length) : top;
    double weight = 1 / run->variance[s->length / 2];
    sums->top += weight * inner(top, top);
    sums->lower += weight * inner(lower, lower);
    sums->weight += weight;
    sums->weight_squared += weight * weight;
    return top;
}

/* `overlap` is how many runs share a sample. */
static vic_scatter scatter_of(tally sums, double overlap) {
    if (sums.weight == 0)
        return (vic_scatter){.scale = INFINITY};
    double error = sqrt(overlap * sums.weight_squared) / sums.weight;
    return (vic_scatter){sums.top / sums.weight, error, sums.top >= (0.9 - error) * sums.lower};
}

/* Along one baseline ------------------------------------------------------------------------- */

typedef struct {
    const vic_visibilities *data;
    size_t stride; /* rows between the last pair found: a guess at the next */
    size_t budget; /* rows that blind searches may still visit */
} row_finder;

static bool follows(const vic_row *row, const vic_row *earlier) {
    return row->antenna1 == earlier->antenna1 && row->antenna2 == earlier->antenna2 &&
           row->band == earlier->band && row->time > earlier->time;
}

/* The first row in [from, to) that follows `earlier`, or 0. */
static size_t search_rows(const vic_visibilities *data, size_t earlier, size_t from, size_t to) {
    for (size_t row = from; row < VIC_MIN(to, data->row_count); row++)
        if (follows(&data->rows[row], &data->rows[earlier]))
            return row;
    return 0;
}

/* The next row of the same baseline and band, or 0. */
static size_t next_row(row_finder *finder, size_t row) {
    const vic_visibilities *data = finder->data;
    size_t guess = row + finder->stride, near = VIC_MIN(finder->stride - 1, NEAR_GUESS);
    size_t next = finder->stride > NEAR_GUESS ? search_rows(data, row, guess, guess + 1) : 0;
    if (!next)
        next = search_rows(data, row, guess - near, guess + NEAR_GUESS);
    if (!next) {
        size_t reach = VIC_MIN(finder->budget / 4, data->row_count - row);
        next = search_rows(data, row, row + 1, row + reach);
        finder->budget -= next ? next - row : reach;
    }
    if (next)
        finder->stride = next - row;
    return next;
}

typedef struct {
    uint32_t row[LONGEST_RUN];
    int length;
} track;

/* Returns the greatest length that a fair share of the tracks reach. */
static int find_tracks(const vic_visibilities *data, track *tracks, size_t count) {
    row_finder finder = {data, 1, ROW_SEARCH_BUDGET};
    size_t reaching[LONGEST_RUN + 1] = {0};
    for (size_t i = 0; i < count; i++) {
        size_t row = vic_sample_index(i, count, data->row_count);
        tracks[i].length = 0;
        do {
            tracks[i].row[tracks[i].length++] = row;
            reaching[tracks[i].length]++;
        } while (tracks[i].length < LONGEST_RUN && (row = next_row(&finder, row)));
    }
    int length = LONGEST_RUN;
    while (length > 2 && 3 * reaching[length] <= reaching[2])
        length--;
    return length;
}

static float uv_travel(const vic_visibilities *data, const track *t, int length) {
    const double *from = data->rows[t->row[0]].uvw, *to = data->rows[t->row[length - 1]].uvw;
    return fabs(to[0] - from[0]) + fabs(to[1] - from[1]);
}

static float slow_travel(const vic_visibilities *data, const track *tracks, size_t count,
                         int length) {
    float travel[MOST_RUNS];
    size_t taken = 0;
    for (size_t i = 0; i < count; i++)
        if (tracks[i].length >= length)
            travel[taken++] = uv_travel(data, &tracks[i], length);
    return taken ? vic_quantile(travel, taken, 0.3) : 0;
}

typedef struct {
    tally all, slow, amplitude;
    double product[CORRELATION_LAGS], power[CORRELATION_LAGS], pairs; /* between channels */
} time_sums;

static void correlate_channels(time_sums *sums, const double complex *d, size_t count) {
    for (size_t lag = 1; lag < CORRELATION_LAGS; lag++)
        for (size_t c = lag; c < count; c++) {
            double a = inner(d[c], d[c]), b = inner(d[c - lag], d[c - lag]);
            if (a == 0 || b == 0)
                continue;
            sums->product[lag] += inner(d[c], d[c - lag]);
            sums->power[lag] += (a + b) / 2;
            sums->pairs += lag == 1;
        }
}

static void add_track(const vic_visibilities *data, const track *t, int length, bool slow,
                      time_sums *sums) {
    const vic_row *start = &data->rows[t->row[0]];
    size_t first[LONGEST_RUN], channels = data->bands[start->band].count;
    double time[LONGEST_RUN];
    for (int i = 0; i < length; i++) {
        first[i] = data->rows[t->row[i]].first;
        time[i] = data->rows[t->row[i]].time - start->time;
    }
    stencil s = stencil_at(time, length);
    size_t taken = VIC_MIN(channels, RUN_CHANNELS);
    size_t offset = vic_any_below(channels - taken + 1, t->row[0]);
    double complex top[RUN_CHANNELS] = {0};
    for (size_t c = 0; c < taken; c++) {
        run_samples run = {0};
        if (!gather(data, first, offset + c, length, &run))
            continue;
        top[c] = add_run(&sums->all, &run, &s);
        if (slow)
            add_run(&sums->slow, &run, &s);
        if (c != taken / 2)
            continue;
        for (int i = 0; i < length; i++)
            run.value[i] = sqrt(inner(run.value[i], run.value[i]) * (2 / RAYLEIGH_VARIANCE));
        add_run(&sums->amplitude, &run, &s);
    }
    correlate_channels(sums, top, taken);
}

/* Smoothing ties a channel to its next two; signal would tie it to the further ones as well. */
static double channel_factor(const time_sums *sums) {
    if (sums->power[CORRELATION_LAGS - 1] == 0)
        return 1;
    double rho[CORRELATION_LAGS] = {1}, doubt = 0.03 + 3 / sqrt(sums->pairs);
    for (int lag = 1; lag < CORRELATION_LAGS; lag++)
        rho[lag] = sums->power[lag] > 0 ? sums->product[lag] / sums->power[lag] : 0;
    double far = fmax(fabs(rho[3]), fabs(rho[4]));
    if (far > 2 * doubt || rho[1] < doubt + 2 * far)
        return 1;
    return 1 + 2 * (rho[1] + fmax(rho[2], 0));
}

/* Runs that start at most rows overlap. */
static double overlap(size_t runs, size_t starts, int length) {
    return 1 + 0.3 * (length - 1) * (double)runs / (double)starts;
}

vic_time_scatter vic_scatter_in_time(const vic_visibilities *visibilities) {
    track tracks[MOST_RUNS];
    size_t count = VIC_MIN(visibilities->row_count, MOST_RUNS);
    int length = find_tracks(visibilities, tracks, count);
    float slow = slow_travel(visibilities, tracks, count, length);
    time_sums sums = {0};
    for (const track *t = tracks; t < tracks + count; t++)
        if (t->length >= length)
            add_track(visibilities, t, length, uv_travel(visibilities, t, length) <= slow, &sums);
    double shared = overlap(count, visibilities->row_count, length);
    return (vic_time_scatter){scatter_of(sums.all, shared), scatter_of(sums.slow, shared),
                              scatter_of(sums.amplitude, 2 * shared), channel_factor(&sums)};
}

/* Along one row ------------------------------------------------------------------------------ */

static vic_scatter scatter_along_rows(const vic_visibilities *data, size_t spacing, int length) {
    const double position[LONGEST_RUN] = {0, 1, 2, 3, 4, 5};
    stencil s = stencil_at(position, length);
    size_t count = VIC_MIN(data->row_count, MOST_RUNS), span = (length - 1) * spacing;
    size_t runs_per_row = MOST_RUNS / count;
    tally sums = {0};
    for (size_t i = 0; i < count; i++) {
        size_t index = vic_sample_index(i, count, data->row_count), first[LONGEST_RUN];
        const vic_row *row = &data->rows[index];
        size_t channels = data->bands[row->band].count;
        if (channels <= span)
            continue;
        for (int k = 0; k < length; k++)
            first[k] = row->first + k * spacing;
        size_t starts = channels - span, runs = VIC_MIN(runs_per_row, VIC_CEIL_DIV(starts, length));
        for (size_t k = 0; k < runs; k++) {
            run_samples run = {0};
            size_t offset = (k * starts / runs + vic_any_below(starts, index)) % starts;
            if (gather(data, first, offset, length, &run))
                add_run(&sums, &run, &s);
        }
    }
    return scatter_of(sums, 1);
}

vic_scatter vic_scatter_in_frequency(const vic_visibilities *visibilities, size_t spacing) {
    size_t widest = 0;
    for (size_t band = 0; band < visibilities->band_count; band++)
        widest = VIC_MAX(widest, visibilities->bands[band].count);
    /* Flags can break every long run. */
    vic_scatter scatter = {.scale = INFINITY};
    for (int length = VIC_MIN(VIC_CEIL_DIV(widest, spacing), LONGEST_RUN);
         length >= 2 && isinf(scatter.scale); length /= 2)
        scatter = scatter_along_rows(visibilities, spacing, length);
    return scatter;
}

vic_scatter vic_scatter_about_zero(const vic_visibilities *visibilities) {
    return scatter_along_rows(visibilities, 1, 1);
}
