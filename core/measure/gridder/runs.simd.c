#include <string.h>

#include "measure/gridder/gathered.h"
#include "measure/gridder/loops.h"

/* Whole rows have been gathered, as runs that are yet to be cut where the tile or segment changes.
 */
static void cut_runs(const vic_grid_design *design, const vic_tiles *tiles, gathered *in,
                     const uint32_t *row_at, const uint8_t *starts, uint32_t *cursor) {
    double half_u = design->u.length / 2.0, half_v = design->v.length / 2.0;
    vic_ruler along_u = vic_ruler_from(&design->u, half_u),
              along_v = vic_ruler_from(&design->v, half_v);
    double start = design->w.start, per_step = 1 / design->w.step, last = design->w.segments - 1;
    int tiles_along_v = vic_tiles_along(&design->v), padded = pad(in), count = in->count;
    int32_t tile[ROOM + 1] = {0}, segment[ROOM + 1] = {0}; /* sample i is at i + 1 */
#pragma GCC ivdep
    for (int i = 0; i < padded; i++) {
        int u = (int)(vic_measure(along_u, in->u[i]) + half_u) / VIC_TILE;
        int v = (int)(vic_measure(along_v, in->v[i]) + half_v) / VIC_TILE;
        double steps = (in->w[i] - start) * per_step;
        tile[i + 1] = u * tiles_along_v + v;
        segment[i + 1] = (int)VIC_CLAMP(steps, 0.0, last);
    }
    uint8_t is_cut[ROOM] = {0}, cuts[ROOM + 1] = {0};
#pragma GCC ivdep
    for (int i = 0; i < padded; i++)
        is_cut[i] = starts[i] | (tile[i + 1] != tile[i]) | (segment[i + 1] != segment[i]);
    int cut_count = 0;
    for (int i = 0; i < count; i++) {
        cuts[cut_count] = i;
        cut_count += is_cut[i];
    }
    cuts[cut_count] = count;
    uint32_t row = 0;
    for (int cut = 0; cut < cut_count; cut++) {
        int i = cuts[cut];
        uint32_t at = cursor[tile[i + 1]]++;
        row = starts[i] ? row_at[i] : row;
        if (tiles->runs)
            tiles->runs[at] = (vic_run){row, in->sample[i], cuts[cut + 1] - i, segment[i + 1]};
    }
    in->count = 0;
}

/* How many of up to `most` samples are usable before one is not. */
VIC_INLINE int usable_stretch(const float *weight, int most) {
    int usable = 0;
    for (int i = 0; i < most; i++)
        usable += weight[i] > 0;
    if (usable < most)
        for (usable = 0; weight[usable] > 0;)
            usable++;
    return usable;
}

static void find_runs(const vic_grid_design *design, const vic_tiles *tiles, size_t first_row,
                      size_t end_row, uint32_t *cursor) {
    const vic_visibilities *visibilities = tiles->visibilities;
    gathered in = {0};
    uint32_t row_at[ROOM] = {0};
    uint8_t starts[ROOM] = {0};
    for (size_t index = first_row; index < end_row; index++) {
        const vic_row *row = &visibilities->rows[index];
        size_t sample = row->first, end = sample + visibilities->bands[row->band].count;
        while (sample < end) {
            if (!(visibilities->weight[sample] > 0)) {
                sample++;
                continue;
            }
            int count = usable_stretch(visibilities->weight + sample,
                                       (int)VIC_MIN(end - sample, VIC_LONGEST_RUN));
            if (in.count + count > BLOCK) {
                cut_runs(design, tiles, &in, row_at, starts, cursor);
                memset(starts, 0, sizeof starts);
            }
            starts[in.count] = 1;
            row_at[in.count] = index;
            gather_run(&in, tiles, (vic_run){index, sample, count, 0},
                       design->w.method != VIC_W_NONE);
            sample += count;
        }
    }
    cut_runs(design, tiles, &in, row_at, starts, cursor);
}

const vic_run_loops VIC_SIMD_NAME(vic_run_finder) = {find_runs};
