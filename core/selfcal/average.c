#include "selfcal/average.h"

#include <stdlib.h>

#include "visibility/copy.h"

typedef struct {
    double weight, re, im;
    double uvw[3]; /* in wavelengths */
    uint32_t point;
} baseline_sum;

typedef struct {
    const vic_visibilities *data;
    const vic_complex *values;
    const vic_timeline *timeline;
    const vic_spans *spans;
    baseline_sum *sums; /* for each two stations */
    vic_averages *out;
} task;

void vic_averages_free(vic_averages *averages) {
    if (!averages)
        return;
    vic_visibilities_free(averages->points);
    vic_timeline_free(averages->timeline);
    free(averages->point_of_row);
    free(averages);
}

static baseline_sum *sum_of(const task *t, const vic_row *row) {
    int a = t->timeline->station[row->antenna1], b = t->timeline->station[row->antenna2];
    return &t->sums[(size_t)VIC_MIN(a, b) * t->timeline->station_count + VIC_MAX(a, b)];
}

static void add_row(const task *t, const vic_row *row) {
    const vic_channels *band = &t->data->bands[row->band];
    double weight = 0, re = 0, im = 0, per_metre = 0;
    for (size_t c = 0; c < band->count; c++) {
        double own = t->data->weight[row->first + c];
        weight += own;
        re += own * t->values[row->first + c].re;
        im += own * t->values[row->first + c].im;
        per_metre += own * band->per_metre[c];
    }
    baseline_sum *sum = sum_of(t, row);
    double sign = row->antenna1 < row->antenna2 ? 1 : -1;
    sum->weight += weight;
    sum->re += re;
    sum->im += sign * im;
    for (int axis = 0; axis < 3; axis++)
        sum->uvw[axis] += sign * per_metre * row->uvw[axis];
}

static void add_point(vic_visibilities *points, vic_row row, baseline_sum *sum) {
    size_t k = row.first = points->usable_count++;
    for (int axis = 0; axis < 3; axis++)
        row.uvw[axis] = sum->uvw[axis] / sum->weight / points->bands[row.band].per_metre[0];
    points->rows[k] = row;
    points->value[k] = (vic_complex){sum->re / sum->weight, sum->im / sum->weight};
    points->weight[k] = sum->weight;
    points->weight_sum += sum->weight;
    *sum = (baseline_sum){.point = k};
}

static void average_interval(const task *t, size_t span, size_t band) {
    const vic_timeline *timeline = t->timeline;
    const size_t *first = t->spans->first + span;
    vic_row row = {.time = (timeline->time[first[0]] + timeline->time[first[1] - 1]) / 2,
                   .band = band};
    VIC_EACH_ROW(r, timeline, t->spans, span, band)
    add_row(t, &t->data->rows[*r]);
    for (int a = 0; a < timeline->station_count; a++)
        for (int b = a + 1; b < timeline->station_count; b++) {
            row.antenna1 = timeline->antenna[a];
            row.antenna2 = timeline->antenna[b];
            if (sum_of(t, &row)->weight > 0)
                add_point(t->out->points, row, sum_of(t, &row));
        }
    VIC_EACH_ROW(r, timeline, t->spans, span, band)
    t->out->point_of_row[*r] = sum_of(t, &t->data->rows[*r])->point;
}

static void join_channels(vic_visibilities *points) {
    for (size_t b = 0; b < points->band_count; b++) {
        vic_channels *band = &points->bands[b];
        for (size_t c = 1; c < band->count; c++) {
            band->per_metre[0] += band->per_metre[c];
            if (points->origins)
                points->origins[b].width[0] += points->origins[b].width[c];
        }
        band->per_metre[0] /= band->count;
        band->count = 1;
    }
}

vic_status vic_average(const vic_visibilities *data, const vic_complex *values,
                       const vic_timeline *timeline, const vic_spans *spans,
                       vic_averages **averages, vic_error *error) {
    size_t stations = timeline->station_count;
    VIC_AUTO baseline_sum *sums = VIC_NEW_ZEROED(baseline_sum, stations * stations);
    VIC_AUTO_PTR(vic_averages) out = VIC_NEW_ZEROED(vic_averages, 1);
    if (!sums || !out)
        return VIC_OUT_OF_MEMORY(error);
    out->points = vic_visibilities_like(data, data->row_count, data->row_count);
    out->point_of_row = VIC_NEW(uint32_t, data->row_count);
    if (!out->points || !out->point_of_row)
        return VIC_OUT_OF_MEMORY(error);
    join_channels(out->points);
    task t = {data, values, timeline, spans, sums, out};
    for (size_t span = 0; span < spans->count; span++)
        for (size_t band = 0; band < data->band_count; band++)
            average_interval(&t, span, band);
    out->points->row_count = out->points->sample_count = out->points->usable_count;
    VIC_TRY(vic_timeline_create(out->points, &out->timeline, error));
    *averages = vic_steal(&out);
    return VIC_OK;
}
