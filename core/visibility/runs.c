#include "visibility/runs.h"

#include <stdlib.h>
#include <string.h>

void vic_runs_release(vic_runs *runs) {
    free(runs->runs);
    *runs = (vic_runs){0};
}

vic_status vic_runs_add(vic_runs *runs, size_t count, int field, int band, vic_error *error) {
    size_t first = 0;
    if (runs->count) {
        vic_run *last = &runs->runs[runs->count - 1];
        if (last->field == field && last->band == band) {
            last->count += count;
            return VIC_OK;
        }
        first = last->first + last->count;
    }
    if (runs->count == runs->capacity) {
        size_t capacity = 2 * runs->capacity + 16;
        vic_run *grown = reallocarray(runs->runs, capacity, sizeof *grown);
        if (!grown)
            return VIC_OUT_OF_MEMORY(error);
        runs->runs = grown;
        runs->capacity = capacity;
    }
    runs->runs[runs->count++] = (vic_run){first, count, field, band};
    return VIC_OK;
}

bool vic_runs_want_band(const vic_runs *runs, size_t band) {
    return !runs->filter.bands || runs->filter.bands[band];
}

/* Also adds the run's rows to `band_rows`, unless that is NULL. */
static bool is_wanted(const vic_runs *runs, const vic_run *run, size_t *band_rows) {
    if (runs->filter.fields && !runs->filter.fields[run->field])
        return false;
    bool wanted = false;
    for (size_t band = run->band; band < run->band + runs->span; band++) {
        if (!vic_runs_want_band(runs, band))
            continue;
        wanted = true;
        if (band_rows)
            band_rows[band] += run->count;
    }
    return wanted;
}

void vic_runs_restart(vic_runs *runs, vic_row_filter filter, size_t band_count, size_t *band_rows) {
    runs->filter = filter;
    runs->current = runs->taken = 0;
    if (!band_rows)
        return;
    memset(band_rows, 0, band_count * sizeof *band_rows);
    for (size_t i = 0; i < runs->count; i++)
        is_wanted(runs, &runs->runs[i], band_rows);
}

bool vic_runs_peek(vic_runs *runs, vic_run *run) {
    for (; runs->current < runs->count; runs->current++, runs->taken = 0) {
        *run = runs->runs[runs->current];
        if (runs->taken < run->count && is_wanted(runs, run, NULL)) {
            run->first += runs->taken;
            run->count -= runs->taken;
            return true;
        }
    }
    return false;
}

void vic_runs_take(vic_runs *runs, size_t count) {
    runs->taken += count;
}
