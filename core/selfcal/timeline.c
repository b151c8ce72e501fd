#include "selfcal/timeline.h"

#include <stdlib.h>

#include "base/statistics.h"

/* Seconds. UVFITS rounds its times, and two files of one observation may round them apart. */
#define SAME_TIME 0.05
#define LEAST_PAUSE 60.0

enum {
    UNUSED = UINT32_MAX
};

void vic_timeline_free(vic_timeline *timeline) {
    if (!timeline)
        return;
    free(timeline->time);
    free(timeline->first);
    free(timeline->rows);
    free(timeline->antenna);
    free(timeline->station);
    free(timeline);
}

static bool is_usable(const vic_visibilities *data, const vic_row *row) {
    if (row->antenna1 < 0 || row->antenna2 < 0 || row->antenna1 == row->antenna2)
        return false;
    for (size_t channel = 0; channel < data->bands[row->band].count; channel++)
        if (data->weight[row->first + channel] > 0)
            return true;
    return false;
}

static int earlier(const void *a, const void *b) {
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

static void list_times(const vic_visibilities *data, const uint32_t *cell, vic_timeline *t) {
    size_t seen = 0;
    for (size_t r = 0; r < data->row_count; r++)
        if (cell[r] != UNUSED && (!seen || data->rows[r].time != t->time[seen - 1]))
            t->time[seen++] = data->rows[r].time;
    qsort(t->time, seen, sizeof *t->time, earlier);
    for (size_t i = 0; i < seen; i++)
        if (!t->count || t->time[i] > t->time[t->count - 1] + SAME_TIME)
            t->time[t->count++] = t->time[i];
}

/* The last integration that is not after `time`. */
static size_t integration_at(const vic_timeline *t, double time) {
    size_t low = 0, high = t->count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(t->time[middle] <= time ? &low : &high) = middle;
    }
    return low;
}

static bool sort_rows(const vic_visibilities *data, uint32_t *cell, vic_timeline *t) {
    size_t cells = t->count * t->band_count, integration = 0;
    t->first = cells < UNUSED ? VIC_NEW_ZEROED(uint32_t, cells + 2) : NULL;
    if (!t->first)
        return false;
    for (size_t r = 0; r < data->row_count; r++) {
        if (cell[r] == UNUSED)
            continue;
        if (data->rows[r].time != t->time[integration])
            integration = integration_at(t, data->rows[r].time);
        cell[r] = integration * t->band_count + data->rows[r].band;
        t->first[cell[r] + 2]++;
    }
    for (size_t c = 0; c < cells; c++)
        t->first[c + 2] += t->first[c + 1];
    for (size_t r = 0; r < data->row_count; r++)
        if (cell[r] != UNUSED)
            t->rows[t->first[cell[r] + 1]++] = r;
    return true;
}

static bool list_stations(const vic_visibilities *data, vic_timeline *t) {
    const uint32_t *end = t->rows + t->first[t->count * t->band_count];
    int antennas = 1;
    for (const uint32_t *r = t->rows; r < end; r++)
        antennas = VIC_MAX(antennas, 1 + VIC_MAX(data->rows[*r].antenna1, data->rows[*r].antenna2));
    t->station = VIC_NEW_ZEROED(int, antennas);
    t->antenna = VIC_NEW(int, antennas);
    if (!t->station || !t->antenna)
        return false;
    for (const uint32_t *r = t->rows; r < end; r++)
        t->station[data->rows[*r].antenna1] = t->station[data->rows[*r].antenna2] = 1;
    for (int antenna = 0; antenna < antennas; antenna++)
        if (t->station[antenna]) {
            t->antenna[t->station_count] = antenna;
            t->station[antenna] = t->station_count++;
        }
    return true;
}

static bool find_step(vic_timeline *t) {
    VIC_AUTO float *steps = VIC_NEW(float, t->count + 1);
    if (!steps)
        return false;
    for (size_t i = 1; i < t->count; i++)
        steps[i - 1] = t->time[i] - t->time[i - 1];
    t->step = t->count > 1 ? vic_quantile(steps, t->count - 1, 0.4) : 1;
    return true;
}

vic_status vic_timeline_create(const vic_visibilities *data, vic_timeline **timeline,
                               vic_error *error) {
    VIC_AUTO_PTR(vic_timeline) t = VIC_NEW_ZEROED(vic_timeline, 1);
    VIC_AUTO uint32_t *cell = VIC_NEW(uint32_t, data->row_count);
    if (!t || !cell)
        return VIC_OUT_OF_MEMORY(error);
    t->band_count = data->band_count;
    t->time = VIC_NEW(double, data->row_count);
    t->rows = VIC_NEW(uint32_t, data->row_count);
    if (!t->time || !t->rows)
        return VIC_OUT_OF_MEMORY(error);
    for (size_t r = 0; r < data->row_count; r++)
        cell[r] = is_usable(data, &data->rows[r]) ? 0 : UNUSED;
    list_times(data, cell, t);
    if (!sort_rows(data, cell, t) || !list_stations(data, t) || !find_step(t))
        return VIC_OUT_OF_MEMORY(error);
    *timeline = vic_steal(&t);
    return VIC_OK;
}

double vic_scan_pause(const vic_timeline *timeline) {
    return fmax(LEAST_PAUSE + SAME_TIME, 1.5 * timeline->step);
}

vic_spans *vic_cut_spans(const vic_timeline *timeline, double pause, double length) {
    const double *time = timeline->time;
    vic_spans *spans = vic_alloc(1, sizeof *spans + (timeline->count + 1) * sizeof *spans->first);
    if (!spans)
        return NULL;
    spans->count = 0;
    for (size_t begin = 0, end = 1; begin < timeline->count; begin = end++) {
        while (end < timeline->count && time[end] - time[end - 1] <= pause)
            end++;
        double duration = time[end - 1] - time[begin] + timeline->step;
        double width = duration / fmax(ceil((duration - SAME_TIME) / length), 1), last = -1;
        for (size_t i = begin; i < end; i++) {
            double piece = floor((time[i] - time[begin] + timeline->step / 2) / width);
            if (piece != last)
                spans->first[spans->count++] = i;
            last = piece;
        }
    }
    spans->first[spans->count] = timeline->count;
    return spans;
}
