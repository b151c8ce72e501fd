/* Each order has its own copy of the loops, unrolled over the taps. Columns are filtered first,
   into lines that stay in cache, and then those lines are filtered along their length. */
#include "device/cpu/wavelet.h"

#include "base/geometry.h"
#include "base/numbers.h"
#include "base/simd_vector.h"

enum {
    MOST_TAPS = 2 * VIC_MAX_WAVELET_ORDER,
    MARGIN = 16, /* around a line, for its periodic extension; it keeps the alignment */
    LINE = VIC_MAX_IMAGE_SIDE + 5 * MARGIN,
};

#define ALIGNED __attribute__((aligned(64)))

typedef struct {
    float low[MOST_TAPS];
} filter;

VIC_INLINE filter filter_of(const float *taps, float scale, int order) {
    filter f;
    VIC_UNROLL
    for (int i = 0; i < 2 * order; i++)
        f.low[i] = scale * taps[i];
    return f;
}

VIC_INLINE float high_tap(const filter *f, int i, int order) {
    return i % 2 ? -f->low[2 * order - 1 - i] : f->low[2 * order - 1 - i];
}

VIC_INLINE int wrap(int i, int period) {
    while (i < 0)
        i += period;
    while (i >= period)
        i -= period;
    return i;
}

VIC_INLINE void extend(float *line, int period, int reach) {
    VIC_UNROLL
    for (int i = 0; i < reach; i++) {
        line[period + i] = line[i];
        line[-1 - i] = line[period - 1 - i];
    }
}

/* Tap i of output k meets input 2 k + i - (order - 1). */
VIC_INLINE void split_line(const vic_wavelet_level *l, const float *line, float *low, float *row,
                           int order) {
    float phases[2][LINE / 2] ALIGNED, *even = phases[0] + MARGIN, *odd = phases[1] + MARGIN;
    const filter f = filter_of(l->taps, l->scale, order);
    int half = l->nx / 2;
#pragma omp simd
    for (ptrdiff_t k = 0; k < half; k++) {
        even[k] = line[2 * k];
        odd[k] = line[2 * k + 1];
    }
    extend(even, half, order / 2);
    extend(odd, half, order / 2);
#pragma omp simd
    for (ptrdiff_t k = 0; k < half; k++) {
        float a = 0, d = 0;
        VIC_UNROLL
        for (int i = 0; i < 2 * order; i++) {
            int lag = i - (order - 1);
            float value = (lag & 1 ? odd : even)[k + (lag >> 1)];
            a += f.low[i] * value;
            d += high_tap(&f, i, order) * value;
        }
        low[k] = a;
        row[half + k] = d;
    }
    if (l->nx % 2)
        row[l->nx - 1] = l->scale * line[l->nx - 1];
}

VIC_INLINE void split(const vic_wavelet_level *l, int pair, int order) {
    float lines[2][LINE] ALIGNED;
    int nx = l->nx, half = l->ny / 2;
    bool alone = pair == half;
    if (!alone) {
        const filter f = filter_of(l->taps, 1, order);
        const float *rows[MOST_TAPS];
        VIC_UNROLL
        for (int i = 0; i < 2 * order; i++)
            rows[i] = l->block + (size_t)wrap(2 * pair + i - (order - 1), 2 * half) * nx;
#pragma omp simd
        for (ptrdiff_t x = 0; x < nx; x++) {
            float a = 0, d = 0;
            VIC_UNROLL
            for (int i = 0; i < 2 * order; i++) {
                a += f.low[i] * rows[i][x];
                d += high_tap(&f, i, order) * rows[i][x];
            }
            lines[0][x] = a;
            lines[1][x] = d;
        }
    }
    for (int high = alone; high < 2; high++) {
        float *row = l->details + (high * half + pair) * l->detail_stride;
        split_line(l, alone ? l->block + (size_t)2 * half * nx : lines[high],
                   high ? row : l->coarse + pair * l->coarse_stride, row, order);
    }
}

/* What the coefficients `lag` places on give to a pair of outputs. */
VIC_INLINE void add_to_pair(const filter *f, int lag, float a, float d, float *even, float *odd,
                            int order) {
    int i = order - 1 - 2 * lag;
    if (i >= 0) {
        *even += f->low[i] * a;
        *even += high_tap(f, i, order) * d;
    }
    if (i + 1 < 2 * order) {
        *odd += f->low[i + 1] * a;
        *odd += high_tap(f, i + 1, order) * d;
    }
}

VIC_INLINE void merge_columns(const vic_wavelet_level *l, int pair, const float *low, size_t stride,
                              const float *high, int count, float *even, float *odd, int order) {
    const filter f = filter_of(l->taps, 1, order);
    const float *a[VIC_MAX_WAVELET_ORDER + 1], *d[VIC_MAX_WAVELET_ORDER + 1];
    const int reach = order / 2;
    VIC_UNROLL
    for (int j = 0; j <= 2 * reach; j++) {
        int row = wrap(pair + j - reach, l->ny / 2);
        a[j] = low + row * stride;
        d[j] = high + row * l->detail_stride;
    }
#pragma omp simd
    for (ptrdiff_t x = 0; x < count; x++) {
        float e = 0, o = 0;
        VIC_UNROLL
        for (int j = 0; j <= 2 * reach; j++)
            add_to_pair(&f, j - reach, a[j][x], d[j][x], &e, &o, order);
        even[x] = e;
        odd[x] = o;
    }
}

VIC_INLINE void merge_line(const vic_wavelet_level *l, float *low, float *high, float *row,
                           int order) {
    const filter f = filter_of(l->taps, l->scale, order);
    const int half = l->nx / 2, reach = order / 2;
    if (!l->adds)
        __builtin_memset(row, 0, l->nx * sizeof *row);
    if (l->nx % 2)
        row[l->nx - 1] += l->scale * high[half];
    extend(low, half, reach);
    extend(high, half, reach);
#pragma omp simd
    for (ptrdiff_t k = 0; k < half; k++) {
        float e = 0, o = 0;
        VIC_UNROLL
        for (int lag = -reach; lag <= reach; lag++)
            add_to_pair(&f, lag, low[k + lag], high[k + lag], &e, &o, order);
        row[2 * k] += e;
        row[2 * k + 1] += o;
    }
}

VIC_INLINE void merge(const vic_wavelet_level *l, int pair, int order) {
    float lines[2][2][LINE / 2] ALIGNED; /* [row of the pair][low or high half] */
    int left = l->nx / 2, half = l->ny / 2;
    bool alone = pair == half;
    for (int side = 0; side < 2; side++) {
        const float *details = l->details + side * left;
        int count = side ? l->nx - left : left;
        float *even = lines[0][side] + MARGIN, *odd = lines[1][side] + MARGIN;
        if (alone)
            __builtin_memcpy(even, details + 2 * half * l->detail_stride, count * sizeof *even);
        else
            merge_columns(l, pair, side ? details : l->coarse,
                          side ? l->detail_stride : l->coarse_stride,
                          details + half * l->detail_stride, count, even, odd, order);
    }
    for (int y = 0; y < 2 - alone; y++)
        merge_line(l, lines[y][0] + MARGIN, lines[y][1] + MARGIN,
                   l->block + (size_t)(2 * pair + y) * l->nx, order);
}

/* The Dirac basis has one level, which is the whole image. */
static void split_0(const vic_wavelet_level *l, int pair) {
    size_t count = 2 * (size_t)l->nx;
    float *to = l->details + pair * count, *from = l->block + pair * count, scale = l->scale;
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        to[i] = scale * from[i];
}

static void merge_0(const vic_wavelet_level *l, int pair) {
    vic_wavelet_level reversed = *l;
    reversed.block = l->details;
    reversed.details = l->block;
    split_0(&reversed, pair);
}

static void add_up(const float *rows, size_t apart, int count, int nx, float *sum) {
    __builtin_memcpy(sum, rows, nx * sizeof *sum);
    for (int k = 1; k < count; k++)
#pragma omp simd
        for (ptrdiff_t x = 0; x < nx; x++)
            sum[x] += rows[k * apart + x];
}

#define FOR_EACH_ORDER(X) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8)
#define DEFINE_PASSES(order)                                          \
    static void split_##order(const vic_wavelet_level *l, int pair) { \
        split(l, pair, order);                                        \
    }                                                                 \
    static void merge_##order(const vic_wavelet_level *l, int pair) { \
        merge(l, pair, order);                                        \
    }
FOR_EACH_ORDER(DEFINE_PASSES)

#define SPLIT(order) split_##order,
#define MERGE(order) merge_##order,
const vic_wavelet_kernels VIC_SIMD_NAME(vic_wavelet_kernels) = {
    {split_0, FOR_EACH_ORDER(SPLIT)}, {merge_0, FOR_EACH_ORDER(MERGE)}, add_up};
