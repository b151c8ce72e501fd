/* Gridding and degridding, one w-plane at a time, by the plan of the CPU's gridder: its grids,
   polynomials, tiles and jobs. The windows are divided out there too.

   A block spreads one job into a patch in shared memory. Each of its 8 x 8 threads owns the cells
   that are its own modulo 8, of which every sample has exactly one; so no two threads meet, and a
   cell receives its terms in the plan's order. A second kernel adds up the patches over each cell.
 */
#include "gpu/cuda/launch.cuh"

extern "C" {
#include "measure/gridder/place.h"
#include "measure/gridder/tiles.h"
}

namespace {

constexpr int TAPS = VIC_MAX_TAPS, REACH = VIC_TILE + TAPS, SPREADERS = TAPS * TAPS;
constexpr int SHORT_SUM = 512; /* samples that single precision adds up without loss of accuracy */

/* A usable sample, in the order of the runs. */
struct placed {
    uint32_t sample;
    uint16_t segment;
    uint8_t cell_u, cell_v; /* of its first tap, in the tile */
    float place[3];         /* along u, v and w */
    float conjugator;       /* -1 if it is mirrored, or else 1 */
    vic_complex turn;       /* exp(2 pi i w middle) */
};

struct job {
    int u, v;
    uint32_t first_run, end_run;
    uint32_t begin, end; /* placed samples */
};

struct interval {
    uint32_t begin, end;
};

} // namespace

struct vic_device_gridder {
    vic_card *card;
    vic_grid_design design;
    size_t sample_count, job_count;
    /* On the card: */
    vic_grid_design *shared_design;
    placed *samples;
    job *jobs;            /* by tile */
    uint32_t *tile_start; /* index of each tile's first job, then the number of jobs */
};

namespace {

__device__ float tap_weight(const vic_taps &taps, int tap, float place) {
    float sum = taps.coefficient[0][tap];
    for (int k = 1; k < taps.terms; k++)
        sum = sum * place + taps.coefficient[k][tap];
    return sum;
}

__device__ float plane_weight(const vic_w_axis &w, const placed &s, int plane) {
    return w.method == VIC_W_NONE ? 1 : tap_weight(w.taps, plane - s.segment, s.place[2]);
}

__device__ uint32_t first_from_segment(const placed *samples, interval all, int segment) {
    while (all.begin < all.end) {
        uint32_t middle = all.begin + (all.end - all.begin) / 2;
        if (samples[middle].segment < segment)
            all.begin = middle + 1;
        else
            all.end = middle;
    }
    return all.begin;
}

/* The samples of a job that have a tap on the plane. */
__device__ interval reaching(const vic_w_axis &w, const placed *samples, const job &j, int plane) {
    if (w.segments == 1)
        return {j.begin, j.end};
    uint32_t begin = first_from_segment(samples, {j.begin, j.end}, plane - w.taps.count + 1);
    return {begin, first_from_segment(samples, {begin, j.end}, plane + 1)};
}

__device__ void place_in_tile(const vic_uv_axis *axis, int tile, double wavelengths, uint8_t *cell,
                              float *place) {
    const double half = VIC_TILE / 2.0;
    double cells = vic_measure(vic_ruler_from(axis, tile + half), wavelengths) + half;
    *cell = uint8_t(VIC_CLAMP(cells, 0.0, VIC_TILE - 1.0));
    *place = float(2 * (cells - *cell) - 1);
}

/* What the CPU's gridder keeps of the samples, copied to the card for a moment. */
struct sources {
    const vic_run *runs;
    const uint32_t *run_start; /* index of each run's first placed sample */
    const vic_row *rows;
    const size_t *band_start;
    const double *per_metre;
};

__global__ void place_samples(const vic_grid_design *design, const job *jobs, sources in,
                              placed *samples) {
    await_turn();
    const job j = jobs[blockIdx.x];
    const vic_w_axis &axis = design->w;
    bool with_w = axis.method != VIC_W_NONE;
    for (uint32_t index = j.first_run + threadIdx.x; index < j.end_run; index += THREADS) {
        vic_run run = in.runs[index];
        const vic_row *row = &in.rows[run.row];
        const double *per_metre = in.per_metre + in.band_start[row->band] + run.first - row->first;
        double sign = vic_is_mirrored(row, with_w) ? -1 : 1;
        for (uint32_t k = 0; k < run.count; k++) {
            double scale = sign * per_metre[k], w = row->uvw[2] * scale;
            placed s = {run.first + k, run.segment, 0, 0, {}, float(sign), {1, 0}};
            place_in_tile(&design->u, j.u, row->uvw[0] * scale, &s.cell_u, &s.place[0]);
            place_in_tile(&design->v, j.v, row->uvw[1] * scale, &s.cell_v, &s.place[1]);
            if (with_w) {
                double steps = (w - axis.start) / axis.step - run.segment;
                s.place[2] = float(2 * VIC_CLAMP(steps, 0.0, 1.0) - 1);
                s.turn = vic_phasor(w * axis.middle);
            }
            samples[in.run_start[index] + k] = s;
        }
    }
}

/* Samples made ready for all the threads of a block. */
struct stages {
    float u_weight[SPREADERS][TAPS + 1], v_weight[SPREADERS][TAPS + 1]; /* odd, for the banks */
    struct alignas(16) {
        float re, im;
        unsigned cell_u, cell_v;
    } sample[SPREADERS];
};

__device__ void stage(const vic_grid_design *design, const placed &s, int plane,
                      const float *weight, const vic_complex *value, stages *to) {
    for (int tap = 0; tap < TAPS; tap++) {
        to->u_weight[threadIdx.x][tap] = tap_weight(design->u.taps, tap, s.place[0]);
        to->v_weight[threadIdx.x][tap] = tap_weight(design->v.taps, tap, s.place[1]);
    }
    float share = weight[s.sample] * plane_weight(design->w, s, plane);
    float re = value ? share * value[s.sample].re : share;
    float im = value ? share * value[s.sample].im * s.conjugator : 0;
    to->sample[threadIdx.x] = {re * s.turn.re + im * s.turn.im, im * s.turn.re - re * s.turn.im,
                               s.cell_u, s.cell_v};
}

__device__ void add_staged(const stages &staged, int count, float2 *sums) {
    unsigned own_u = threadIdx.x % TAPS, own_v = threadIdx.x / TAPS;
#pragma unroll 4
    for (int k = 0; k < count; k++) {
        auto s = staged.sample[k];
        unsigned tap_u = (own_u - s.cell_u) % TAPS, tap_v = (own_v - s.cell_v) % TAPS;
        float share = staged.u_weight[k][tap_u] * staged.v_weight[k][tap_v];
        float2 &cell = sums[(s.cell_v + tap_v) * REACH + s.cell_u + tap_u], sum = cell;
        cell = {sum.x + share * s.re, sum.y + share * s.im};
    }
}

__global__ void __launch_bounds__(SPREADERS)
    spread(vic_device_gridder g, int plane, const float *weight, const vic_complex *value,
           vic_complex *patches) {
    __shared__ float2 sums[REACH * REACH];
    __shared__ stages staged;
    await_turn();
    const vic_grid_design *design = g.shared_design;
    interval part = reaching(design->w, g.samples, g.jobs[blockIdx.x], plane);
    float2 *patch = reinterpret_cast<float2 *>(patches) + size_t{blockIdx.x} * REACH * REACH;
    size_t first = part.begin;
    do {
        bool is_first = first == part.begin;
        for (int cell = threadIdx.x; cell < REACH * REACH; cell += SPREADERS)
            sums[cell] = {};
        for (int taken = 0; taken < SHORT_SUM && first < part.end; taken += SPREADERS) {
            unsigned count = VIC_MIN(part.end - first, size_t{SPREADERS});
            if (threadIdx.x < count)
                stage(design, g.samples[first + threadIdx.x], plane, weight, value, &staged);
            __syncthreads();
            add_staged(staged, count, sums);
            __syncthreads();
            first += count;
        }
        EACH(k, REACH * REACH / SPREADERS) {
            int cell = k * SPREADERS + threadIdx.x;
            if (!is_first)
                sums[cell] = {sums[cell].x + patch[cell].x, sums[cell].y + patch[cell].y};
        }
        for (int cell = threadIdx.x; cell < REACH * REACH; cell += SPREADERS)
            patch[cell] = sums[cell];
    } while (first < part.end);
}

__global__ void __launch_bounds__(THREADS)
    interpolate(vic_device_gridder g, int plane, const vic_complex *cells, vic_complex *value) {
    await_turn();
    const vic_grid_design *design = g.shared_design;
    const job j = g.jobs[blockIdx.x];
    int length_u = design->u.length, length_v = design->v.length;
    interval part = reaching(design->w, g.samples, j, plane);
    for (size_t index = size_t{part.begin} + threadIdx.x; index < part.end; index += THREADS) {
        const placed s = g.samples[index];
        float u_weight[TAPS], re = 0, im = 0;
        int column[TAPS];
#pragma unroll
        for (int tap = 0; tap < TAPS; tap++) {
            u_weight[tap] = tap_weight(design->u.taps, tap, s.place[0]);
            column[tap] = (j.u + s.cell_u + tap) % length_u;
        }
        for (int tap_v = 0; tap_v < design->v.taps.count; tap_v++) {
            const vic_complex *row = cells + size_t((j.v + s.cell_v + tap_v) % length_v) * length_u;
            float v_weight = tap_weight(design->v.taps, tap_v, s.place[1]);
#pragma unroll
            for (int tap = 0; tap < TAPS; tap++) {
                re += v_weight * u_weight[tap] * row[column[tap]].re;
                im += v_weight * u_weight[tap] * row[column[tap]].im;
            }
        }
        float share = plane_weight(design->w, s, plane);
        value[s.sample].re += share * (re * s.turn.re - im * s.turn.im);
        value[s.sample].im += share * (im * s.turn.re + re * s.turn.im) * s.conjugator;
    }
}

/* The first of the tiles along an axis whose patches reach a cell. */
__device__ int first_tile_over(int cell) {
    return cell < REACH ? 0 : (cell - REACH) / VIC_TILE + 1;
}

/* The sum of the patches over a cell, which may lie past the end of an axis. */
__device__ void add_patches(const vic_device_gridder &g, int tiles_u, int tiles_v, int u, int v,
                            const vic_complex *patches, double *re, double *im) {
    for (int i = first_tile_over(u); i <= u / VIC_TILE && i < tiles_u; i++)
        for (int j = first_tile_over(v); j <= v / VIC_TILE && j < tiles_v; j++) {
            const uint32_t *start = g.tile_start + i * tiles_v + j;
            int cell = (v - j * VIC_TILE) * REACH + u - i * VIC_TILE;
            for (size_t index = start[0]; index < start[1]; index++) {
                *re += patches[index * REACH * REACH + cell].re;
                *im += patches[index * REACH * REACH + cell].im;
            }
        }
}

/* exp(2 pi i w depth), at a pixel counted from the centre. */
__device__ vic_complex screen(const vic_grid_design *design, double w, int dx, int dy) {
    if (design->w.method == VIC_W_NONE)
        return {1, 0};
    return vic_phasor(w * vic_depth(design, dx, dy));
}

double w_of(const vic_w_axis &axis, int plane) {
    return axis.method == VIC_W_NONE ? 0 : vic_plane_w(&axis, plane);
}

size_t cell_count(const vic_grid_design &design) {
    return size_t(design.u.length) * design.v.length;
}

} // namespace

static void join_patches(vic_device_gridder g, const vic_complex *patches, vic_complex *cells) {
    int length_u = g.design.u.length, length_v = g.design.v.length;
    int tiles_u = vic_tiles_along(&g.design.u), tiles_v = vic_tiles_along(&g.design.v);
    for_each(g.card, 1, length_v, length_u, [=] __device__(int, int row, int column) {
        double re = 0, im = 0;
        for (int v = row; v < length_v + REACH; v += length_v)
            for (int u = column; u < length_u + REACH; u += length_u)
                add_patches(g, tiles_u, tiles_v, u, v, patches, &re, &im);
        cells[size_t(row) * length_u + column] = {float(re), float(im)};
    });
}

/* A transform has the image's centre first. */
static void add_to_image(const vic_device_gridder &g, int plane, const vic_complex *cells,
                         float *image) {
    const vic_grid_design *design = g.shared_design;
    int nx = g.design.geometry.nx, ny = g.design.geometry.ny;
    double w = w_of(g.design.w, plane);
    for_each(g.card, 1, ny, nx, [=] __device__(int, int y, int x) {
        int dx = x - nx / 2, dy = y - ny / 2;
        size_t row = dy < 0 ? dy + design->v.length : dy;
        vic_complex cell = cells[row * design->u.length + (dx < 0 ? dx + design->u.length : dx)];
        vic_complex phasor = screen(design, w, dx, dy);
        float *pixel = image + size_t(y) * nx + x;
        *pixel = (plane ? *pixel : 0) + cell.re * phasor.re + cell.im * phasor.im;
    });
}

static void take_from_image(const vic_device_gridder &g, int plane, const float *image,
                            vic_complex *cells) {
    const vic_grid_design *design = g.shared_design;
    int nx = g.design.geometry.nx, ny = g.design.geometry.ny;
    int length_u = g.design.u.length, length_v = g.design.v.length;
    double w = w_of(g.design.w, plane);
    for_each(g.card, 1, length_v, length_u, [=] __device__(int, int row, int column) {
        int dx = column < nx / 2 ? column : column - length_u;
        int dy = row < ny / 2 ? row : row - length_v;
        vic_complex cell = {0, 0};
        if (dx >= -nx / 2 && dy >= -ny / 2) {
            float pixel = image[size_t(dy + ny / 2) * nx + dx + nx / 2];
            vic_complex phasor = screen(design, w, dx, dy);
            cell = {pixel * phasor.re, pixel * phasor.im};
        }
        cells[size_t(row) * length_u + column] = cell;
    });
}

static vic_status grid(vic_device_gridder *gridder, const float *weight, const vic_complex *value,
                       float *image, vic_error *error) {
    const vic_device_gridder &g = *gridder;
    size_t pixels = vic_pixel_count(g.design.geometry);
    temporary<float> weights(g.card, g.sample_count, weight), sum(g.card, pixels);
    temporary<vic_complex> values(g.card, value ? g.sample_count : 0, value);
    temporary<vic_complex> patches(g.card, g.job_count * REACH * REACH);
    temporary<vic_complex> cells(g.card, cell_count(g.design));
    for (int plane = 0; plane < g.design.w.planes; plane++) {
        launch(g.card, spread, {g.job_count, 1, SPREADERS}, g, plane, weights.values,
               value ? values.values : nullptr, patches.values);
        join_patches(g, patches.values, cells.values);
        vic_card_transform(g.card, VIC_COMPLEX_FORWARD, g.design.u.length, g.design.v.length, 1,
                           cells.values, cells.values);
        add_to_image(g, plane, cells.values, sum.values);
    }
    vic_card_download(g.card, image, sum.values, pixels * sizeof *image);
    return g.card->table.finish(&g.card->table, error);
}

static vic_status degrid(vic_device_gridder *gridder, const float *image, vic_complex *value,
                         vic_error *error) {
    const vic_device_gridder &g = *gridder;
    size_t bytes = g.sample_count * sizeof *value;
    temporary<float> sky(g.card, vic_pixel_count(g.design.geometry), image);
    temporary<vic_complex> values(g.card, g.sample_count), cells(g.card, cell_count(g.design));
    (void)VIC_CUDA(g.card, cudaMemsetAsync, values.values, 0, bytes, g.card->lane->stream);
    for (int plane = 0; plane < g.design.w.planes; plane++) {
        take_from_image(g, plane, sky.values, cells.values);
        vic_card_transform(g.card, VIC_COMPLEX_BACKWARD, g.design.u.length, g.design.v.length, 1,
                           cells.values, cells.values);
        launch(g.card, interpolate, {g.job_count, 1}, g, plane, cells.values, values.values);
    }
    vic_card_download(g.card, value, values.values, bytes);
    return g.card->table.finish(&g.card->table, error);
}

/* Jobs are put in the order of their runs, which is that of their tiles. */
static int compare_jobs(const void *a, const void *b) {
    uint32_t first = static_cast<const job *>(a)->first_run;
    uint32_t second = static_cast<const job *>(b)->first_run;
    return (first > second) - (first < second);
}

/* Returns the number of runs. `tile_start` is 0 on entry. */
static size_t list_jobs(const vic_device_gridder *g, const vic_tiles *tiles, size_t tile_count,
                        job *jobs, uint32_t *tile_start) {
    for (size_t k = 0; k < g->job_count; k++) {
        const vic_job &j = tiles->jobs[k];
        jobs[k] = {j.u, j.v, uint32_t(j.begin - tiles->runs), uint32_t(j.end - tiles->runs), 0, 0};
        tile_start[j.u / VIC_TILE * vic_tiles_along(&g->design.v) + j.v / VIC_TILE + 1]++;
    }
    for (size_t tile = 0; tile < tile_count; tile++)
        tile_start[tile + 1] += tile_start[tile];
    qsort(jobs, g->job_count, sizeof *jobs, compare_jobs);
    return g->job_count ? jobs[g->job_count - 1].end_run : 0;
}

static void place_all(vic_device_gridder *g, const vic_tiles *tiles, size_t run_count,
                      const uint32_t *run_start) {
    const vic_visibilities *data = tiles->visibilities;
    size_t channels = 0;
    for (size_t band = 0; band < data->band_count; band++)
        channels += data->bands[band].count;
    temporary<vic_run> runs(g->card, run_count, tiles->runs);
    temporary<uint32_t> starts(g->card, run_count, run_start);
    temporary<vic_row> rows(g->card, data->row_count, data->rows);
    temporary<size_t> bands(g->card, data->band_count, tiles->band_start);
    temporary<double> per_metre(g->card, channels, tiles->per_metre);
    launch(g->card, place_samples, {g->job_count, 1}, g->shared_design, g->jobs,
           sources{runs.values, starts.values, rows.values, bands.values, per_metre.values},
           g->samples);
}

template <typename T> static T *copy_of(vic_card *card, const T *from, size_t count) {
    return static_cast<T *>(vic_card_allocate(card, from, count * sizeof(T)));
}

static vic_status copy_plan(vic_device_gridder *g, const vic_tiles *tiles, vic_error *error) {
    size_t tile_count = size_t(vic_tiles_along(&g->design.u)) * vic_tiles_along(&g->design.v);
    VIC_AUTO job *jobs = VIC_NEW(job, g->job_count);
    VIC_AUTO uint32_t *tile_start = VIC_NEW_ZEROED(uint32_t, tile_count + 1);
    if (!jobs || !tile_start)
        return VIC_OUT_OF_MEMORY(error);
    size_t run_count = list_jobs(g, tiles, tile_count, jobs, tile_start);
    VIC_AUTO uint32_t *run_start = VIC_NEW_ZEROED(uint32_t, run_count + 1);
    if (!run_start)
        return VIC_OUT_OF_MEMORY(error);
    for (size_t run = 0; run < run_count; run++)
        run_start[run + 1] = run_start[run] + tiles->runs[run].count;
    for (job *j = jobs; j < jobs + g->job_count; j++) {
        j->begin = run_start[j->first_run];
        j->end = run_start[j->end_run];
    }
    g->shared_design = copy_of(g->card, &g->design, 1);
    g->jobs = copy_of(g->card, jobs, g->job_count);
    g->tile_start = copy_of(g->card, tile_start, tile_count + 1);
    g->samples = copy_of<placed>(g->card, nullptr, run_start[run_count]);
    place_all(g, tiles, run_count, run_start);
    return g->card->table.finish(&g->card->table, error);
}

static void release(vic_device_gridder *g) {
    vic_card_release(g->card, g->shared_design);
    vic_card_release(g->card, g->samples);
    vic_card_release(g->card, g->jobs);
    vic_card_release(g->card, g->tile_start);
    free(g);
}

static vic_status create(vic_device *device, const vic_grid_design *design, const vic_tiles *tiles,
                         vic_device_gridder **gridder, vic_error *error) {
    vic_device_gridder *g = *gridder = VIC_NEW_ZEROED(vic_device_gridder, 1);
    if (!g)
        return VIC_OUT_OF_MEMORY(error);
    g->card = card_of(device);
    g->design = *design;
    g->sample_count = tiles->visibilities->sample_count;
    g->job_count = tiles->group_start[VIC_JOB_GROUPS];
    return copy_plan(g, tiles, error);
}

const vic_gridding vic_card_gridding = {create, release, grid, degrid};
