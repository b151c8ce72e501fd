#include "measure/gridder/tiles.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "measure/gridder/loops.h"

enum {
    FULL_JOB = 8192, /* samples */
    MOST_PARTS = 16, /* each has a counter for every tile */
};

/* A stable counting sort, whose parts are ranges of rows. */
typedef struct {
    const vic_grid_design *design;
    const vic_run_loops *loops;
    vic_tiles *tiles;
    size_t tile_count, parts;
    uint32_t *cursor;     /* [part][tile] */
    uint32_t *tile_start; /* index of each tile's first run, then the number of runs */
} sorter;

/* Counts the runs of each tile, and stores them too once there is room. */
static void scan_rows(const sorter *sort) {
    size_t rows = sort->tiles->visibilities->row_count;
#pragma omp parallel for
    for (size_t part = 0; part < sort->parts; part++)
        sort->loops->find_runs(sort->design, sort->tiles, rows * part / sort->parts,
                               rows * (part + 1) / sort->parts,
                               sort->cursor + part * sort->tile_count);
}

static void counts_to_cursors(const sorter *sort) {
    uint32_t total = 0;
    for (size_t tile = 0; tile < sort->tile_count; tile++) {
        sort->tile_start[tile] = total;
        for (size_t part = 0; part < sort->parts; part++) {
            uint32_t *cursor = &sort->cursor[part * sort->tile_count + tile];
            uint32_t count = *cursor;
            *cursor = total;
            total += count;
        }
    }
    sort->tile_start[sort->tile_count] = total;
}

static bool sort_by_segment(vic_run *runs, size_t count) {
    int low = VIC_MAX_W_PLANES, high = 0;
    for (size_t i = 0; i < count; i++) {
        low = VIC_MIN(low, runs[i].segment);
        high = VIC_MAX(high, runs[i].segment);
    }
    if (low >= high)
        return true;
    VIC_AUTO uint32_t *cursor = VIC_NEW_ZEROED(uint32_t, high - low + 2);
    VIC_AUTO vic_run *copy = VIC_NEW(vic_run, count);
    if (!cursor || !copy)
        return false;
    memcpy(copy, runs, count * sizeof *runs);
    for (size_t i = 0; i < count; i++)
        cursor[copy[i].segment - low + 1]++;
    for (int segment = 1; segment <= high - low; segment++)
        cursor[segment] += cursor[segment - 1];
    for (size_t i = 0; i < count; i++)
        runs[cursor[copy[i].segment - low]++] = copy[i];
    return true;
}

static bool sort_tiles_by_segment(const sorter *sort) {
    bool sorted = true;
#pragma omp parallel for schedule(dynamic, 4) reduction(&& : sorted)
    for (size_t tile = 0; tile < sort->tile_count; tile++)
        sorted = sorted && sort_by_segment(sort->tiles->runs + sort->tile_start[tile],
                                           sort->tile_start[tile + 1] - sort->tile_start[tile]);
    return sorted;
}

size_t vic_take_samples(const vic_run **run, const vic_run *end, size_t enough) {
    size_t count = 0;
    for (; *run < end && count < enough; ++*run)
        count += (*run)->count;
    return count;
}

static void include_tile(vic_tiles *tiles, const vic_job *job) {
    bool first = tiles->u_end == 0;
    tiles->u_begin = first ? job->u : VIC_MIN(tiles->u_begin, job->u);
    tiles->v_begin = first ? job->v : VIC_MIN(tiles->v_begin, job->v);
    tiles->u_end = VIC_MAX(tiles->u_end, job->u + VIC_TILE_REACH);
    tiles->v_end = VIC_MAX(tiles->v_end, job->v + VIC_TILE_REACH);
}

static void add_job(const sorter *sort, int group, size_t tile, const vic_run *begin,
                    const vic_run *end) {
    vic_tiles *tiles = sort->tiles;
    size_t along_v = vic_tiles_along(&sort->design->v);
    vic_job job = {(int)(tile / along_v) * VIC_TILE, (int)(tile % along_v) * VIC_TILE, begin, end};
    tiles->jobs[tiles->group_start[group + 1]++] = job;
    include_tile(tiles, &job);
}

/* Leaves the index of each tile's first run that is in no full job in `rest`. */
static void list_full_jobs(const sorter *sort, uint32_t *rest) {
    vic_tiles *tiles = sort->tiles;
    for (size_t tile = 0; tile < sort->tile_count; tile++) {
        const vic_run *begin = tiles->runs + sort->tile_start[tile];
        for (const vic_run *end = begin;; begin = end) {
            size_t count =
                vic_take_samples(&end, tiles->runs + sort->tile_start[tile + 1], FULL_JOB);
            tiles->usable_count += count;
            if (count < FULL_JOB)
                break;
            add_job(sort, VIC_FULL_JOBS, tile, begin, end);
        }
        rest[tile] = begin - tiles->runs;
    }
}

static void list_colour(const sorter *sort, int colour, const uint32_t *rest) {
    vic_tiles *tiles = sort->tiles;
    int along_u = vic_tiles_along(&sort->design->u), along_v = vic_tiles_along(&sort->design->v);
    int group = VIC_FIRST_COLOUR + colour;
    tiles->group_start[group + 1] = tiles->group_start[group];
    for (int u = colour / 2; u < along_u; u += 2)
        for (int v = colour % 2; v < along_v; v += 2) {
            size_t tile = (size_t)u * along_v + v;
            if (rest[tile] < sort->tile_start[tile + 1])
                add_job(sort, group, tile, tiles->runs + rest[tile],
                        tiles->runs + sort->tile_start[tile + 1]);
        }
}

static bool list_jobs(const sorter *sort) {
    vic_tiles *tiles = sort->tiles;
    size_t most = tiles->visibilities->sample_count / FULL_JOB;
    for (size_t tile = 0; tile < sort->tile_count; tile++)
        most += sort->tile_start[tile + 1] > sort->tile_start[tile];
    tiles->jobs = VIC_NEW(vic_job, most);
    VIC_AUTO uint32_t *rest = VIC_NEW_ZEROED(uint32_t, sort->tile_count);
    if (!tiles->jobs || !rest)
        return false;
    list_full_jobs(sort, rest);
    for (int colour = 0; VIC_FIRST_COLOUR + colour < VIC_JOB_GROUPS; colour++)
        list_colour(sort, colour, rest);
    return true;
}

static bool copy_channels(vic_tiles *tiles) {
    const vic_visibilities *visibilities = tiles->visibilities;
    size_t total = 0;
    for (size_t band = 0; band < visibilities->band_count; band++)
        total += visibilities->bands[band].count;
    tiles->band_start = VIC_NEW(size_t, visibilities->band_count);
    tiles->per_metre = VIC_NEW_ZEROED(double, total + VIC_RUN_OVERREAD);
    if (!tiles->band_start || !tiles->per_metre)
        return false;
    for (size_t band = 0, start = 0; band < visibilities->band_count; band++) {
        const vic_channels *channels = &visibilities->bands[band];
        tiles->band_start[band] = start;
        for (size_t channel = 0; channel < channels->count; channel++)
            tiles->per_metre[start++] = channels->per_metre[channel];
    }
    return true;
}

static bool sort_samples(vic_tiles *tiles, const vic_grid_design *design) {
    size_t tile_count = (size_t)vic_tiles_along(&design->u) * vic_tiles_along(&design->v);
    size_t parts = VIC_MIN(omp_get_max_threads(), MOST_PARTS);
    VIC_AUTO uint32_t *cursor = VIC_NEW_ZEROED(uint32_t, parts * tile_count);
    VIC_AUTO uint32_t *tile_start = VIC_NEW(uint32_t, tile_count + 1);
    if (!cursor || !tile_start)
        return false;
    sorter sort = {design,    VIC_SIMD_PICK(vic_run_finder), tiles, tile_count, parts, cursor,
                   tile_start};
    scan_rows(&sort);
    counts_to_cursors(&sort);
    tiles->runs = VIC_NEW(vic_run, tile_start[tile_count]);
    if (!tiles->runs)
        return false;
    scan_rows(&sort);
    return (design->w.segments == 1 || sort_tiles_by_segment(&sort)) && list_jobs(&sort);
}

vic_status vic_tiles_create(const vic_visibilities *visibilities, const vic_grid_design *design,
                            vic_tiles **tiles, vic_error *error) {
    VIC_AUTO_PTR(vic_tiles) made = VIC_NEW_ZEROED(vic_tiles, 1);
    if (!made)
        return VIC_OUT_OF_MEMORY(error);
    made->visibilities = visibilities;
    if (!copy_channels(made) || !sort_samples(made, design))
        return VIC_OUT_OF_MEMORY(error);
    *tiles = vic_steal(&made);
    return VIC_OK;
}

void vic_tiles_free(vic_tiles *tiles) {
    if (!tiles)
        return;
    free(tiles->per_metre);
    free(tiles->band_start);
    free(tiles->runs);
    free(tiles->jobs);
    free(tiles);
}

static const vic_run *first_from_segment(const vic_run *begin, const vic_run *end, int segment) {
    if (begin == end || begin->segment >= segment)
        return begin;
    if (end[-1].segment < segment)
        return end;
    while (begin < end) {
        const vic_run *middle = begin + (end - begin) / 2;
        if (middle->segment < segment)
            begin = middle + 1;
        else
            end = middle;
    }
    return begin;
}

vic_job vic_job_within(const vic_job *job, int low, int high) {
    vic_job part = *job;
    part.begin = first_from_segment(job->begin, job->end, low);
    part.end = first_from_segment(part.begin, job->end, high);
    return part;
}
