/* Learned convolutions. A 3 x 3 filter is Winograd's F(4 x 4, 3 x 3), a quarter of the direct sum's
   products, done a patch at a time so that only the input and the output leave the cache. */
#include <string.h>

#include "device/cpu/pieces.h"

enum {
    /* The spare cache line keeps the Winograd points out of each other's cache sets. */
    PRODUCT_STRIDE = VIC_BLOCK_ROWS * PANEL_WIDTH + 16,
    TILE_PIXELS = VIC_TILE_SIDE * VIC_TILE_SIDE,
};

static size_t left_stride(const vic_filter *filter) {
    return (size_t)VIC_BLOCK_ROWS * filter->depth + 16;
}

static size_t scratch_floats(const vic_filter *filter) {
    if (!filter->winograd)
        return left_stride(filter) + PRODUCT_STRIDE + filter->depth;
    return VIC_TILE_POINTS * (left_stride(filter) + PRODUCT_STRIDE) +
           (size_t)PATCH_NX * PATCH_NY * filter->depth;
}

/* ---- Writing results ---- */

/* Stores `width` neighbouring channels of each pixel. */
VIC_INLINE void store_span(span to, int width, const float *values, const float *addend,
                           float *out) {
    for (int k = 0; k < to.count; k++, to.at += to.step, values += PANEL_WIDTH)
        for (int c = 0; c < width; c += VIC_LANES)
            vic_store(out + to.at + c, addend ? vic_load(addend + to.at + c) + vic_load(values + c)
                                              : vic_load(values + c));
}

static void store_ragged_run(const vic_filter_job *job, int x, int y, int count, int panel,
                             const float *values, const float *addend, float *out) {
    int first = panel * PANEL_WIDTH, width = has_whole_vectors(job) ? VIC_LANES : 1;
    int end = VIC_MIN(PANEL_WIDTH, job->filter->shape.out_channels - first);
    for (int c = 0; c < end; c += width) {
        span to = span_of(job, x, y, count, first + c);
        if (width == VIC_LANES)
            store_span(to, VIC_LANES, values + c, addend, out);
        else
            for (int k = 0; k < to.count; k++, to.at += to.step)
                out[to.at] = values[k * PANEL_WIDTH + c] + (addend ? addend[to.at] : 0);
    }
}

VIC_INLINE void store_run(const vic_filter_job *job, int x, int y, int count, int panel,
                          const float *values, const float *addend, float *out) {
    if (!job->out_shape.planar && job->out_shape.channels % PANEL_WIDTH == 0)
        store_span(span_of(job, x, y, count, panel * PANEL_WIDTH), PANEL_WIDTH, values, addend,
                   out);
    else
        store_ragged_run(job, x, y, count, panel, values, addend, out);
}

/* Finishes and stores one panel of `count` results along a row, from (x, y) on. */
VIC_INLINE void write_run(const vic_filter_job *job, int x, int y, int count, int panel,
                          float *values) {
    if (job->before_silu)
        store_run(job, x, y, count, panel, values, NULL, job->before_silu);
    if (job->silu)
        apply_silu(values, count * PANEL_WIDTH);
    store_run(job, x, y, count, panel, values, job->addend, job->out);
}

/* ---- Winograd ---- */

/* Gives [y][x][PANEL_WIDTH] of one tile. */
VIC_INLINE void transform_tile_out(const float *points, const float *bias, float *pixels) {
    vic_floats half[VIC_TILE_SIDE][VIC_TILE_INPUTS], line[VIC_TILE_INPUTS];
    VIC_UNROLL
    for (int column = 0; column < VIC_TILE_INPUTS; column++) {
        VIC_UNROLL
        for (int row = 0; row < VIC_TILE_INPUTS; row++, points += PRODUCT_STRIDE)
            line[row] = vic_load(points);
        winograd_out(line, &half[0][column], VIC_TILE_INPUTS);
    }
    VIC_UNROLL
    for (int row = 0; row < VIC_TILE_SIDE; row++) {
        winograd_out(half[row], line, 1);
        VIC_UNROLL
        for (int column = 0; column < VIC_TILE_SIDE; column++, pixels += PANEL_WIDTH)
            vic_store(pixels, line[column] + vic_load(bias));
    }
}

/* Rows past the last real one are multiplied too, and must not be slow or stale values. */
static void clear_spare_rows(float *left, int depth, int rows) {
    for (int slab = 0; rows % ROW_MULTIPLE && slab < depth / VIC_LANES; slab++)
        memset(left + slab * SLAB_FLOATS + rows * VIC_LANES, 0,
               (ROW_MULTIPLE - rows % ROW_MULTIPLE) * sizeof(vic_floats));
}

static void transform_patch_in(const vic_filter *filter, const float *patch, int tiles_x,
                               int tiles_y, float *left) {
    int channels = filter->depth;
    size_t row_stride = (size_t)PATCH_NX * channels, stride = left_stride(filter);
    for (int tile_y = 0, tile = 0; tile_y < tiles_y; tile_y++)
        for (int tile_x = 0; tile_x < tiles_x; tile_x++, tile++) {
            const float *corner = patch + VIC_TILE_SIDE * (tile_y * row_stride + tile_x * channels);
            for (int c = 0; c < channels; c += VIC_LANES)
                transform_tile_in(corner + c, row_stride, channels,
                                  left + c * VIC_BLOCK_ROWS + tile * VIC_LANES, stride);
        }
    for (int point = 0; point < VIC_TILE_POINTS; point++)
        clear_spare_rows(left + point * stride, channels, tiles_x * tiles_y);
}

static void transform_patch_out(const vic_filter_job *job, const float *products, int x, int y,
                                int tiles_x, int tiles_y, int panel) {
    const float *bias = job->filter->bias + panel * PANEL_WIDTH;
    float pixels[TILE_PIXELS * PANEL_WIDTH] __attribute__((aligned(64)));
    for (int top = y; top < y + tiles_y * VIC_TILE_SIDE; top += VIC_TILE_SIDE)
        for (int edge = x; edge < x + tiles_x * VIC_TILE_SIDE; edge += VIC_TILE_SIDE) {
            for (int c = 0; c < PANEL_WIDTH; c += VIC_LANES)
                transform_tile_out(products + c, bias + c, pixels + c);
            products += PANEL_WIDTH;
            for (int row = 0; row < VIC_MIN(VIC_TILE_SIDE, job->ny - top); row++)
                write_run(job, edge, top + row, VIC_MIN(VIC_TILE_SIDE, job->nx - edge), panel,
                          pixels + row * VIC_TILE_SIDE * PANEL_WIDTH);
        }
}

/* A panel's results are scattered too thinly for the processor to foresee, so each tile's place is
   brought into cache while the products are under way. */
VIC_INLINE void fetch_tile_out(const vic_filter_job *job, int x, int y, int panel) {
    vic_tensor_shape shape = job->out_shape;
    if (shape.planar || job->filter->shape.shuffle)
        return;
    for (int row = y; row < VIC_MIN(y + VIC_TILE_SIDE, shape.ny); row++)
        for (int column = x; column < VIC_MIN(x + VIC_TILE_SIDE, shape.nx); column++) {
            const float *pixel = job->out + ((size_t)row * shape.nx + column) * shape.channels;
            for (int c = 0; c < PANEL_WIDTH; c += 16)
                __builtin_prefetch(pixel + panel * PANEL_WIDTH + c, 0, 2);
        }
}

static void winograd(const vic_filter_job *job, int x, int y, int first, int end, float *scratch) {
    const vic_filter *filter = job->filter;
    int tiles_x = vic_rows_across(job, x), tiles_y = vic_rows_down(job, y);
    int rows = VIC_ROUND_UP(tiles_x * tiles_y, ROW_MULTIPLE);
    size_t stride = left_stride(filter), panel_floats = (size_t)filter->depth * PANEL_WIDTH;
    /* The patch is spent before the first product, so they share their place in the cache. */
    float *left = scratch, *patch = left + VIC_TILE_POINTS * stride, *products = patch;

    stage_patch(job, x, y, tiles_x * VIC_TILE_SIDE + 2, tiles_y * VIC_TILE_SIDE + 2, patch);
    transform_patch_in(filter, patch, tiles_x, tiles_y, left);
    for (int panel = first; panel < end; panel++) {
        const float *weights = filter->weights + panel * panel_floats * VIC_TILE_POINTS;
        for (int point = 0; point < VIC_TILE_POINTS; point++) {
            if (point < tiles_x * tiles_y)
                fetch_tile_out(job, x + point % tiles_x * VIC_TILE_SIDE,
                               y + point / tiles_x * VIC_TILE_SIDE, panel);
            multiply(rows, left + point * stride, weights + point * panel_floats, filter->depth,
                     products + point * PRODUCT_STRIDE);
        }
        transform_patch_out(job, products, x, y, tiles_x, tiles_y, panel);
    }
}

/* ---- Any other filter ---- */

static void direct(const vic_filter_job *job, int x, int y, int first, int end, float *scratch) {
    const vic_filter *filter = job->filter;
    int count = vic_rows_across(job, x), depth = filter->depth;
    float *left = scratch, *products = left + left_stride(filter);
    float *window = products + PRODUCT_STRIDE;

    memset(window, 0, depth * sizeof *window);
    for (int row = 0; row < count; row++) {
        gather_window(job, x + row, y, window);
        for (int k = 0; k < depth; k += VIC_LANES)
            vic_store(left + k * VIC_BLOCK_ROWS + row * VIC_LANES, vic_load(window + k));
    }
    clear_spare_rows(left, depth, count);
    for (int panel = first; panel < end; panel++) {
        const float *bias = filter->bias + panel * PANEL_WIDTH;
        multiply(VIC_ROUND_UP(count, ROW_MULTIPLE), left,
                 filter->weights + (size_t)panel * depth * PANEL_WIDTH, depth, products);
        for (int i = 0; i < count * PANEL_WIDTH; i += VIC_LANES)
            vic_store(products + i, vic_load(products + i) + vic_load(bias + i % PANEL_WIDTH));
        write_run(job, x, y, count, panel, products);
    }
}

/* ---- Packing ---- */

/* One vector of output channels and one input channel, from [y][x] taps to [x][y] points. */
static void transform_taps(const float *taps, float *points, size_t point_stride) {
    vic_floats half[VIC_TILE_INPUTS][3], line[VIC_TILE_INPUTS];
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 3; column++, taps += PANEL_WIDTH)
            line[column] = vic_load(taps);
        winograd_taps(line, &half[0][row], 3);
    }
    for (int column = 0; column < VIC_TILE_INPUTS; column++) {
        winograd_taps(half[column], line, 1);
        for (int row = 0; row < VIC_TILE_INPUTS; row++, points += point_stride)
            vic_store(points, line[row]);
    }
}

static void pack(vic_filter *filter, int panel, const float *weights, const float *bias) {
    vic_filter_shape shape = filter->shape;
    const vic_weight_layout *layout = &filter->layout;
    int tap_count = shape.side * shape.side, channels[PANEL_WIDTH];
    size_t panel_floats = (size_t)filter->depth * PANEL_WIDTH;
    float *packed = filter->weights + panel * panel_floats * vic_point_count(filter);
    for (int k = 0; k < PANEL_WIDTH; k++) {
        channels[k] = channel_at(shape, panel * PANEL_WIDTH + k);
        filter->bias[panel * PANEL_WIDTH + k] = bias && channels[k] >= 0 ? bias[channels[k]] : 0;
    }
    memset(packed, 0, panel_floats * sizeof *packed);
    float taps[VIC_MOST_TAPS][PANEL_WIDTH] __attribute__((aligned(64))) = {0};
    for (int in = 0; in < shape.in_channels; in++) {
        for (int k = 0; k < PANEL_WIDTH && channels[k] >= 0; k++) {
            const float *from = weights + channels[k] * layout->out + in * layout->in;
            for (int tap = 0; tap < tap_count; tap++)
                taps[tap][k] = from[layout->taps[tap]];
        }
        for (int c = 0; c < PANEL_WIDTH; c += VIC_LANES) {
            float *to = packed + in * PANEL_WIDTH + c;
            if (filter->winograd)
                transform_taps(taps[0] + c, to, panel_floats);
            else
                for (int tap = 0; tap < tap_count; tap++)
                    vic_store(to + tap * shape.in_channels * PANEL_WIDTH, vic_load(taps[tap] + c));
        }
    }
}

const vic_filter_kernels VIC_SIMD_NAME(vic_filter_kernels) = {PANEL_WIDTH, scratch_floats, pack,
                                                              winograd, direct};
