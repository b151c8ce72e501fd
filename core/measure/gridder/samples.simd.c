/* Samples are taken a block at a time. Their places and the weights along u and w are worked out
   with a sample to a lane; along v, where the grid is contiguous, a lane is a part of a cell. */
#include <string.h>

#include "measure/gridder/gathered.h"
#include "measure/gridder/loops.h"

enum {
    ROW_VECTORS = 2 * VIC_MAX_TAPS / VIC_LANES,
    RUNS_AHEAD = 12,
};

typedef uint64_t pairs __attribute__((vector_size(8 * DOUBLES)));

typedef struct {
    _Alignas(64) gathered in;
    int32_t key[ROOM]; /* (segment * VIC_TILE + u cell) * VIC_TILE + v cell */
    float place[3][ROOM];
    float re[ROOM], im[ROOM]; /* exp(2 pi i w middle) */
    vic_complex value[ROOM];
    float u_weight[VIC_MAX_TAPS][ROOM], w_weight[VIC_MAX_TAPS][ROOM];
    vic_floats v_weight[ROOM][ROW_VECTORS];
    vic_floats v_coefficient[VIC_MAX_TAP_TERMS][ROW_VECTORS];
} block;

VIC_INLINE void prefetch_run(const vic_tiles *tiles, vic_run run, const float *weight,
                             const vic_complex *value) {
    const vic_row *row = &tiles->visibilities->rows[run.row];
    __builtin_prefetch(row->uvw);
    __builtin_prefetch(&row->band);
    for (int i = 0; i < run.count; i += 8) {
        if (weight)
            __builtin_prefetch(weight + run.first + i);
        if (value)
            __builtin_prefetch(value + run.first + i);
    }
}

VIC_INLINE void locate(block *b, const vic_grid_design *design, const vic_job *job, int padded) {
    const double half = VIC_TILE / 2.0, last = VIC_TILE - 1;
    vic_ruler along_u = vic_ruler_from(&design->u, job->u + half);
    vic_ruler along_v = vic_ruler_from(&design->v, job->v + half);
    double start = design->w.start, per_step = 1 / design->w.step, middle = design->w.middle;
#pragma GCC ivdep
    for (int i = 0; i < padded; i++) {
        double u = vic_measure(along_u, b->in.u[i]) + half,
               v = vic_measure(along_v, b->in.v[i]) + half;
        /* Rounding may put a sample a hair outside its tile, where the polynomials still hold. */
        int cell_u = (int)VIC_CLAMP(u, 0.0, last), cell_v = (int)VIC_CLAMP(v, 0.0, last);
        b->key[i] = ((int)(b->in.tag[i] / 2) * VIC_TILE + cell_u) * VIC_TILE + cell_v;
        b->place[0][i] = (float)(2 * (u - cell_u) - 1);
        b->place[1][i] = (float)(2 * (v - cell_v) - 1);
    }
    if (design->w.method == VIC_W_NONE)
        return;
#pragma GCC ivdep
    for (int i = 0; i < padded; i++) {
        double steps = (b->in.w[i] - start) * per_step - (int)(b->in.tag[i] / 2);
        vic_complex phasor = vic_phasor(b->in.w[i] * middle);
        b->place[2][i] = (float)(2 * VIC_CLAMP(steps, 0.0, 1.0) - 1);
        b->re[i] = phasor.re;
        b->im[i] = phasor.im;
    }
}

static void weigh_across(const vic_taps *taps, const float *place, int padded,
                         float (*weight)[ROOM]) {
    for (int i = 0; i < padded; i += VIC_LANES) {
        vic_floats x = vic_load(place + i), sum[VIC_MAX_TAPS];
        VIC_UNROLL
        for (int tap = 0; tap < VIC_MAX_TAPS; tap++)
            sum[tap] = vic_splat(taps->coefficient[0][tap]);
        for (int k = 1; k < taps->terms; k++) {
            VIC_UNROLL
            for (int tap = 0; tap < VIC_MAX_TAPS; tap++)
                sum[tap] = sum[tap] * x + taps->coefficient[k][tap];
        }
        VIC_UNROLL
        for (int tap = 0; tap < VIC_MAX_TAPS; tap++)
            vic_store(weight[tap] + i, sum[tap]);
    }
}

VIC_INLINE int row_vectors(int width) {
    return VIC_CEIL_DIV(2 * width, VIC_LANES);
}

static void weigh_along(block *b, int terms) {
    enum {
        TOGETHER = VIC_LANES / 2
    }; /* enough sums at once to hide their latency */
    for (int i = 0; i < b->in.count; i += TOGETHER) {
        vic_floats sum[TOGETHER][ROW_VECTORS];
        VIC_UNROLL
        for (int j = 0; j < TOGETHER * ROW_VECTORS; j++)
            sum[j % TOGETHER][j / TOGETHER] = b->v_coefficient[0][j / TOGETHER];
        for (int k = 1; k < terms; k++) {
            VIC_UNROLL
            for (int j = 0; j < TOGETHER * ROW_VECTORS; j++) {
                vic_floats *one = &sum[j % TOGETHER][j / TOGETHER];
                *one = *one * b->place[1][i + j % TOGETHER] + b->v_coefficient[k][j / TOGETHER];
            }
        }
        VIC_UNROLL
        for (int j = 0; j < TOGETHER * ROW_VECTORS; j++)
            b->v_weight[i + j % TOGETHER][j / TOGETHER] = sum[j % TOGETHER][j / TOGETHER];
    }
}

static void start_blocks(block *b, const vic_grid_design *design) {
    for (int k = 0; k < design->v.taps.terms; k++) {
        float twice[2 * VIC_MAX_TAPS];
        for (int i = 0; i < 2 * VIC_MAX_TAPS; i++)
            twice[i] = design->v.taps.coefficient[k][i / 2];
        memcpy(b->v_coefficient[k], twice, sizeof twice);
    }
    for (int i = 0; design->w.method == VIC_W_NONE && i < ROOM; i++) {
        b->re[i] = b->w_weight[0][i] = 1;
        b->im[i] = 0;
    }
}

/* Fills the block from `run` on, and returns the first run that is left. */
static const vic_run *next_block(block *b, const vic_grid_design *design, const vic_tiles *tiles,
                                 const vic_job *job, const vic_run *run, const float *weight,
                                 const vic_complex *value) {
    bool with_w = design->w.method != VIC_W_NONE;
    for (b->in.count = 0; run < job->end && b->in.count + run->count <= BLOCK; run++) {
        if (job->end - run > RUNS_AHEAD)
            prefetch_run(tiles, run[RUNS_AHEAD], weight, value);
        gather_run(&b->in, tiles, *run, with_w);
    }
    int padded = pad(&b->in);
    locate(b, design, job, padded);
    weigh_across(&design->u.taps, b->place[0], padded, b->u_weight);
    weigh_along(b, design->v.taps.terms);
    if (with_w)
        weigh_across(&design->w.taps, b->place[2], padded, b->w_weight);
    return run;
}

/* The cells of a sample: those of its taps in w from `tap` up to `end_tap` lie in the patch. */
typedef struct {
    vic_complex *cells;
    int tap, end_tap;
} footprint;

VIC_INLINE footprint footprint_of(uint32_t key, const vic_patch *patch, int w_taps) {
    int plane = (int)(key / (VIC_TILE * VIC_TILE)) - patch->first_plane;
    size_t offset = VIC_MAX(plane, 0) * patch->plane_stride +
                    key / VIC_TILE % VIC_TILE * patch->row_stride + key % VIC_TILE;
    return (footprint){patch->cells + offset, VIC_MAX(-plane, 0),
                       VIC_MIN(w_taps, patch->plane_count - plane)};
}

VIC_INLINE float conjugator(const block *b, int i) {
    return (float)(1 - 2 * (int)(b->in.tag[i] % 2));
}

/* Folds each sample's weighted value, mirrored and turned, into its weights along v. */
static void apply_values(block *b, const float *weight, const vic_complex *value) {
    int count = b->in.count;
    for (int i = 0; i < count; i++) {
        uint32_t sample = b->in.sample[i];
        vic_complex given = value ? value[sample] : (vic_complex){1, 0};
        b->value[i] = (vic_complex){weight[sample] * given.re, weight[sample] * given.im};
    }
#pragma GCC ivdep
    for (int i = 0; i < count; i++) {
        float re = b->value[i].re, im = b->value[i].im * conjugator(b, i);
        b->value[i].re = re * b->re[i] + im * b->im[i];
        b->value[i].im = im * b->re[i] - re * b->im[i];
    }
    for (int i = 0; i < count; i++) {
        uint64_t bits;
        memcpy(&bits, &b->value[i], sizeof bits);
        VIC_UNROLL
        for (int part = 0; part < ROW_VECTORS; part++)
            b->v_weight[i][part] *= (vic_floats)((pairs){0} + bits);
    }
}

/* Samples from `first` up to `end` share their cells, so they are summed in registers. */
VIC_INLINE void spread_group(const block *b, int first, int end, const vic_patch *patch, int w_taps,
                             int width) {
    footprint at = footprint_of(b->key[first], patch, w_taps);
    for (; at.tap < at.end_tap; at.tap++, at.cells += patch->plane_stride)
        for (int part = 0; part < row_vectors(width); part++) {
            vic_floats sum[VIC_MAX_TAPS];
            vic_floats along = b->v_weight[first][part] * b->w_weight[at.tap][first];
            VIC_UNROLL
            for (int row = 0; row < width; row++)
                sum[row] = along * b->u_weight[row][first];
            for (int i = first + 1; i < end; i++) {
                along = b->v_weight[i][part] * b->w_weight[at.tap][i];
                VIC_UNROLL
                for (int row = 0; row < width; row++)
                    sum[row] += along * b->u_weight[row][i];
            }
            VIC_UNROLL
            for (int row = 0; row < width; row++) {
                float *cells = (float *)(at.cells + row * patch->row_stride) + part * VIC_LANES;
                vic_store(cells, vic_load(cells) + sum[row]);
            }
        }
}

VIC_INLINE void spread_block(const block *b, vic_patch patch, int w_taps, int width) {
    uint8_t starts[ROOM];
    int groups = 1;
    starts[0] = 0;
    for (int i = 1; i < b->in.count; i++) {
        starts[groups] = i;
        groups += b->key[i] != b->key[i - 1];
    }
    starts[groups] = b->in.count;
    for (int group = 0; group < groups; group++)
        spread_group(b, starts[group], starts[group + 1], &patch, w_taps, width);
}

/* Calls `function` with the width as a constant, so that its loops over taps unroll. */
#define WITH_WIDTH(width, function, ...)       \
    ((width) <= 4   ? function(__VA_ARGS__, 4) \
     : (width) == 5 ? function(__VA_ARGS__, 5) \
     : (width) == 6 ? function(__VA_ARGS__, 6) \
     : (width) == 7 ? function(__VA_ARGS__, 7) \
                    : function(__VA_ARGS__, 8))

static void spread(const vic_grid_design *design, const vic_tiles *tiles, const vic_job *job,
                   const float *weight, const vic_complex *value, const vic_patch *patch) {
    block b;
    start_blocks(&b, design);
    for (const vic_run *run = job->begin; run < job->end;) {
        run = next_block(&b, design, tiles, job, run, weight, value);
        apply_values(&b, weight, value);
        WITH_WIDTH(design->u.taps.count, spread_block, &b, *patch, design->w.taps.count);
    }
}

VIC_INLINE vic_complex sum_pairs(vic_floats v) {
    typedef float four __attribute__((vector_size(16)));
    four sum = {v[0], v[1], v[2], v[3]};
    VIC_UNROLL
    for (int i = 4; i < VIC_LANES; i += 4)
        sum += (four){v[i], v[i + 1], v[i + 2], v[i + 3]};
    return (vic_complex){sum[0] + sum[2], sum[1] + sum[3]};
}

VIC_INLINE vic_complex interpolate_sample(const block *b, int i, const vic_patch *patch, int w_taps,
                                          int width) {
    footprint at = footprint_of(b->key[i], patch, w_taps);
    vic_floats sum[ROW_VECTORS] = {0};
    for (; at.tap < at.end_tap; at.tap++, at.cells += patch->plane_stride) {
        VIC_UNROLL
        for (int part = 0; part < row_vectors(width); part++) {
            const float *cells = (const float *)at.cells + part * VIC_LANES;
            vic_floats plane = vic_load(cells) * b->u_weight[0][i];
            VIC_UNROLL
            for (int row = 1; row < width; row++)
                plane += vic_load(cells + 2 * row * patch->row_stride) * b->u_weight[row][i];
            sum[part] += plane * b->w_weight[at.tap][i];
        }
    }
    vic_floats total = sum[0] * b->v_weight[i][0];
    VIC_UNROLL
    for (int part = 1; part < row_vectors(width); part++)
        total += sum[part] * b->v_weight[i][part];
    return sum_pairs(total);
}

VIC_INLINE void interpolate_block(block *b, vic_patch patch, int w_taps, int width) {
    for (int i = 0, count = b->in.count; i < count; i++)
        b->value[i] = interpolate_sample(b, i, &patch, w_taps, width);
}

/* Turns each value, mirrors it back and hands it over. */
static void deliver_values(block *b, int first_plane, vic_complex *value) {
    int count = b->in.count;
#pragma GCC ivdep
    for (int i = 0; i < count; i++) {
        float re = b->value[i].re, im = b->value[i].im;
        b->value[i].re = re * b->re[i] - im * b->im[i];
        b->value[i].im = (im * b->re[i] + re * b->im[i]) * conjugator(b, i);
    }
    for (int i = 0; i < count; i++) {
        vic_complex *out = &value[b->in.sample[i]];
        if ((int)(b->in.tag[i] / 2) >= first_plane)
            *out = b->value[i];
        else
            *out = (vic_complex){out->re + b->value[i].re, out->im + b->value[i].im};
    }
}

static void interpolate(const vic_grid_design *design, const vic_tiles *tiles, const vic_job *job,
                        const vic_patch *patch, vic_complex *value) {
    block b;
    start_blocks(&b, design);
    for (const vic_run *run = job->begin; run < job->end;) {
        run = next_block(&b, design, tiles, job, run, NULL, value);
        WITH_WIDTH(design->u.taps.count, interpolate_block, &b, *patch, design->w.taps.count);
        deliver_values(&b, patch->first_plane, value);
    }
}

static void drain(const vic_patch *from, const vic_patch *to) {
    for (int plane = 0; plane < from->plane_count; plane++)
        for (int row = 0; row < VIC_TILE_REACH; row++) {
            float *in =
                (float *)(from->cells + plane * from->plane_stride + row * from->row_stride);
            float *out = (float *)(to->cells + plane * to->plane_stride + row * to->row_stride);
            VIC_UNROLL
            for (int i = 0; i < 2 * VIC_TILE_REACH; i += VIC_LANES) {
                vic_store(out + i, vic_load(out + i) + vic_load(in + i));
                vic_store(in + i, (vic_floats){0});
            }
        }
}

const vic_sample_loops VIC_SIMD_NAME(vic_samples) = {spread, interpolate, drain};
