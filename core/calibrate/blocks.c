#include "calibrate/blocks.h"

#include <stdlib.h>
#include <string.h>

#include "base/statistics.h"
#include "calibrate/sampling.h"

enum {
    SURVEYED_ROWS = 1024,
    STRETCHES = 4,
    ROWS_READ_PER_STRETCH = 1 << 16,
    ROWS_KEPT_PER_STRETCH = 1 << 12,
    MOST_CELLS = 1 << 16,
    AVERAGED_CHANNELS = 16,
    MOST_ANTENNAS = 4096, /* higher numbers are left out */
};

/* The middle channels of a band: a wider average would smear sources away from the centre. */
typedef struct {
    size_t first, count;
} channel_range;

static channel_range middle_channels(const vic_channels *band) {
    size_t count = VIC_MIN(band->count, AVERAGED_CHANNELS);
    return (channel_range){(band->count - count) / 2, count};
}

static double row_weight(const vic_visibilities *data, const vic_row *row) {
    channel_range channels = middle_channels(&data->bands[row->band]);
    return vic_sum(data->weight + row->first + channels.first, channels.count);
}

static bool is_numbered(const vic_row *row) {
    return (unsigned)row->antenna1 < MOST_ANTENNAS && (unsigned)row->antenna2 < MOST_ANTENNAS &&
           row->antenna1 != row->antenna2;
}

static size_t largest(const double *values, size_t count) {
    size_t best = 0;
    for (size_t i = 1; i < count; i++)
        if (values[i] > values[best])
            best = i;
    return best;
}

typedef struct {
    size_t band;
    int station_count, stations_in_data;
    uint8_t place[MOST_ANTENNAS]; /* 1 + an antenna's number in the table; 0 if it is left out */
} selection;

static vic_status choose(const vic_visibilities *data, selection *chosen, vic_error *error) {
    VIC_AUTO double *of_band = VIC_NEW_ZEROED(double, data->band_count + MOST_ANTENNAS);
    if (!of_band)
        return VIC_OUT_OF_MEMORY(error);
    double *of_antenna = of_band + data->band_count;
    size_t count = VIC_MIN(data->row_count, SURVEYED_ROWS);
    for (size_t i = 0; i < count; i++) {
        const vic_row *row = &data->rows[vic_sample_index(i, count, data->row_count)];
        of_band[row->band] += row_weight(data, row);
    }
    chosen->band = largest(of_band, data->band_count);
    for (size_t i = 0; i < count; i++) {
        const vic_row *row = &data->rows[vic_sample_index(i, count, data->row_count)];
        if (row->band == chosen->band && is_numbered(row)) {
            of_antenna[row->antenna1] += row_weight(data, row);
            of_antenna[row->antenna2] += row_weight(data, row);
        }
    }
    for (size_t antenna = 0; antenna < MOST_ANTENNAS; antenna++)
        chosen->stations_in_data += of_antenna[antenna] > 0;
    while (chosen->station_count < VIC_BLOCK_STATIONS) {
        size_t antenna = largest(of_antenna, MOST_ANTENNAS);
        if (of_antenna[antenna] == 0)
            break;
        of_antenna[antenna] = 0;
        chosen->place[antenna] = ++chosen->station_count;
    }
    return VIC_OK;
}

/* Returns how many rows it kept. */
static size_t keep_rows(const vic_visibilities *data, const selection *chosen, uint32_t *kept) {
    size_t count = 0;
    for (size_t stretch = 0; stretch < STRETCHES; stretch++) {
        size_t first = stretch * data->row_count / STRETCHES;
        size_t end = (stretch + 1) * data->row_count / STRETCHES;
        size_t most = (stretch + 1) * ROWS_KEPT_PER_STRETCH;
        end = VIC_MIN(end, first + ROWS_READ_PER_STRETCH);
        for (size_t index = first; index < end && count < most; index++) {
            const vic_row *row = &data->rows[index];
            if (row->band == chosen->band && is_numbered(row) && chosen->place[row->antenna1] &&
                chosen->place[row->antenna2])
                kept[count++] = index;
        }
    }
    return count;
}

static int compare_times(const void *a, const void *b) {
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

/* Returns how many distinct times there are. */
static size_t list_times(const vic_row *rows, const uint32_t *kept, size_t count, double *time) {
    size_t listed = 0, distinct = 0;
    for (size_t i = 0; i < count; i++)
        if (listed == 0 || rows[kept[i]].time != time[listed - 1])
            time[listed++] = rows[kept[i]].time;
    qsort(time, listed, sizeof *time, compare_times);
    for (size_t i = 0; i < listed; i++)
        if (distinct == 0 || time[i] != time[distinct - 1])
            time[distinct++] = time[i];
    return distinct;
}

static void add_row(const vic_visibilities *data, double variance_scale, const vic_row *row, int a,
                    int b, vic_block_cell *block) {
    const vic_channels *band = &data->bands[row->band];
    channel_range channels = middle_channels(band);
    double re = 0, im = 0, weight = 0, power = 0, per_metre = 0, sign = a < b ? 1 : -1;
    for (size_t c = channels.first; c < channels.first + channels.count; c++) {
        double w = data->weight[row->first + c];
        vic_complex value = data->value[row->first + c];
        re += w * value.re;
        im += w * value.im;
        power += w * value.re * value.re + w * value.im * value.im;
        per_metre += w * band->per_metre[c];
        weight += w;
    }
    /* Fringes that wind across the band, as a distant source's do, leave no meaningful mean. */
    double signal = power - 4 * variance_scale * channels.count;
    if (re * re + im * im < 0.5 * signal * weight)
        return;
    vic_block_cell *cell = &block[vic_block_baseline(VIC_MIN(a, b), VIC_MAX(a, b))];
    cell->value += re + I * sign * im;
    cell->weight += weight;
    for (int axis = 0; axis < 3; axis++)
        cell->uvw[axis] += sign * per_metre * row->uvw[axis];
}

static double usual_step(const vic_blocks *blocks) {
    float steps[SURVEYED_ROWS];
    size_t count = 0;
    for (size_t i = 1; i < blocks->count && count < SURVEYED_ROWS; i++)
        steps[count++] = blocks->time[i] - blocks->time[i - 1];
    return count ? vic_quantile(steps, count, 0.5) : 0;
}

vic_status vic_blocks_create(const vic_visibilities *visibilities, double variance_scale,
                             vic_blocks **blocks, vic_error *error) {
    selection chosen = {0};
    VIC_TRY(choose(visibilities, &chosen, error));
    VIC_AUTO uint32_t *kept = VIC_NEW(uint32_t, STRETCHES * ROWS_KEPT_PER_STRETCH);
    VIC_AUTO_PTR(vic_blocks) table = VIC_NEW_ZEROED(vic_blocks, 1);
    if (!kept || !table)
        return VIC_OUT_OF_MEMORY(error);
    size_t row_count = keep_rows(visibilities, &chosen, kept);
    table->station_count = chosen.station_count;
    table->stations_in_data = chosen.stations_in_data;
    table->baseline_count = VIC_MAX(vic_block_baseline(0, chosen.station_count), 1);
    table->time = VIC_NEW(double, row_count);
    if (!table->time)
        return VIC_OUT_OF_MEMORY(error);
    size_t times = list_times(visibilities->rows, kept, row_count, table->time);
    table->count = VIC_MIN(times, (size_t)(MOST_CELLS / table->baseline_count));
    table->step = usual_step(table);
    table->gap = 3 * table->step;
    table->cells = VIC_NEW_ZEROED(vic_block_cell, table->count * table->baseline_count);
    if (!table->cells)
        return VIC_OUT_OF_MEMORY(error);

    const double *time = NULL;
    for (size_t i = 0; i < row_count; i++) {
        const vic_row *row = &visibilities->rows[kept[i]];
        if (!time || *time != row->time)
            time = bsearch(&row->time, table->time, table->count, sizeof *time, compare_times);
        if (time)
            add_row(visibilities, variance_scale, row, chosen.place[row->antenna1] - 1,
                    chosen.place[row->antenna2] - 1,
                    table->cells + (time - table->time) * table->baseline_count);
    }
    *blocks = vic_steal(&table);
    return VIC_OK;
}

void vic_blocks_free(vic_blocks *blocks) {
    if (!blocks)
        return;
    free(blocks->time);
    free(blocks->cells);
    free(blocks);
}

static void add_cells(vic_block_cell *to, const vic_block_cell *from, int count) {
    for (int i = 0; i < count; i++) {
        to[i].value += from[i].value;
        to[i].weight += from[i].weight;
        for (int axis = 0; axis < 3; axis++)
            to[i].uvw[axis] += from[i].uvw[axis];
    }
}

bool vic_blocks_merge(vic_blocks *blocks, int factor) {
    size_t merged = 0, width = blocks->baseline_count, before = blocks->count;
    for (size_t first = 0, end; first < before; first = end) {
        vic_block_cell *to = blocks->cells + merged * width;
        memmove(to, blocks->cells + first * width, width * sizeof *to);
        for (end = first + 1; end < VIC_MIN(first + factor, before) &&
                              blocks->time[end] - blocks->time[end - 1] <= blocks->gap;
             end++)
            add_cells(to, blocks->cells + end * width, width);
        blocks->time[merged++] = blocks->time[first];
    }
    blocks->count = merged;
    /* Blocks of one scan now start `factor` steps apart, which must not pass for a gap. */
    blocks->gap += (factor - 1) * blocks->step;
    blocks->step *= factor;
    return merged < before;
}
