#include "visibility/runs.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "visibility/growth.h"

void vic_runs_release(vic_runs *runs) {
    free(runs->runs);
    *runs = (vic_runs){0};
}

/* Sets the run's first row itself. */
static vic_status append(vic_runs *runs, vic_run run, vic_error *error) {
    run.first = 0;
    if (runs->count) {
        vic_run *last = &runs->runs[runs->count - 1];
        if (last->field == run.field && last->band == run.band && last->scan == run.scan) {
            last->count += run.count;
            return VIC_OK;
        }
        run.first = last->first + last->count;
    }
    VIC_TRY(vic_make_room(&runs->runs, runs->count, sizeof run, error));
    runs->runs[runs->count++] = run;
    return VIC_OK;
}

vic_status vic_runs_add(vic_runs *runs, size_t count, int field, int band, vic_error *error) {
    return append(runs, (vic_run){.count = count, .field = field, .band = band}, error);
}

/* Scans come in order, so the search runs backwards, and not at all for a number that is new. */
static vic_status find_scan(vic_observation *observation, const vic_scan *scan, bool is_new,
                            int *index, vic_error *error) {
    for (*index = (int)observation->scan_count - 1; *index >= 0 && !is_new; --*index) {
        const vic_scan *known = &observation->scans[*index];
        if (known->number == scan->number && known->observation == scan->observation &&
            known->state == scan->state)
            return VIC_OK;
    }
    VIC_TRY(vic_make_room(&observation->scans, observation->scan_count, sizeof *scan, error));
    *index = (int)observation->scan_count++;
    observation->scans[*index] = *scan;
    return VIC_OK;
}

vic_status vic_runs_list_scans(vic_runs *runs, vic_scan_finder *scan_of, void *context,
                               vic_observation *observation, vic_error *error) {
    __attribute__((cleanup(vic_runs_release))) vic_runs cut = {.span = runs->span};
    vic_scan scan = {0};
    int highest = 0;
    for (const vic_run *run = runs->runs; run < runs->runs + runs->count; run++)
        for (size_t row = run->first; row < run->first + run->count; row++) {
            vic_run one = {.count = 1, .field = run->field, .band = run->band};
            VIC_TRY(scan_of(context, row, run->field, &scan, error));
            VIC_TRY(find_scan(observation, &scan, scan.number > highest, &one.scan, error));
            highest = VIC_MAX(highest, scan.number);
            VIC_TRY(append(&cut, one, error));
        }
    vic_runs old = *runs;
    *runs = cut;
    cut = old;
    return VIC_OK;
}

bool vic_runs_want_band(const vic_runs *runs, size_t band) {
    return !runs->filter.bands || runs->filter.bands[band];
}

static bool is_wanted(const vic_runs *runs, const vic_run *run) {
    vic_row_filter filter = runs->filter;
    if ((filter.fields && !filter.fields[run->field]) || (filter.scans && !filter.scans[run->scan]))
        return false;
    for (size_t band = run->band; band < run->band + runs->span; band++)
        if (vic_runs_want_band(runs, band))
            return true;
    return false;
}

/* Moves past `count` wanted rows, or all that are left, and returns how many there were. */
static size_t pass_over(vic_runs *runs, size_t count, size_t *band_rows) {
    size_t passed = 0;
    for (vic_run run; passed < count && vic_runs_peek(runs, &run); passed += run.count) {
        run.count = VIC_MIN(run.count, count - passed);
        vic_runs_take(runs, run.count);
        for (size_t band = run.band; band_rows && band < run.band + runs->span; band++)
            band_rows[band] += vic_runs_want_band(runs, band) ? run.count : 0;
    }
    return passed;
}

static void enter_share(vic_runs *runs, double from, double to) {
    vic_runs ahead = *runs;
    double total = (double)pass_over(&ahead, SIZE_MAX, NULL);
    ahead = *runs;
    pass_over(&ahead, (size_t)(to * total), NULL);
    pass_over(runs, (size_t)(from * total), NULL);
    vic_run next;
    runs->end = vic_runs_peek(&ahead, &next) ? next.first : SIZE_MAX;
    runs->filter.is_share = true;
}

void vic_runs_restart(vic_runs *runs, vic_row_filter filter, size_t band_count, size_t *band_rows) {
    runs->filter = filter;
    runs->filter.is_share = false;
    runs->current = runs->taken = 0;
    if (filter.is_share)
        enter_share(runs, filter.from, filter.to);
    if (!band_rows)
        return;
    memset(band_rows, 0, band_count * sizeof *band_rows);
    vic_runs ahead = *runs;
    pass_over(&ahead, SIZE_MAX, band_rows);
}

bool vic_runs_peek(vic_runs *runs, vic_run *run) {
    size_t end = runs->filter.is_share ? runs->end : SIZE_MAX;
    for (; runs->current < runs->count; runs->current++, runs->taken = 0) {
        *run = runs->runs[runs->current];
        if (runs->taken == run->count || !is_wanted(runs, run))
            continue;
        run->first += runs->taken;
        if (run->first >= end)
            return false;
        run->count = VIC_MIN(run->count - runs->taken, end - run->first);
        return true;
    }
    return false;
}

void vic_runs_take(vic_runs *runs, size_t count) {
    runs->taken += count;
}
