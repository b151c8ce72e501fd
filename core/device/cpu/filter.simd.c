/* Learned convolutions. A 3 x 3 filter is Winograd's F(4 x 4, 3 x 3), a quarter of the direct sum's
   products, done a patch at a time so that only the input and the output leave the cache. */
#include <string.h>

#include "device/cpu/channels.h"
#include "device/cpu/product.h"
#include "device/cpu/winograd.h"

enum {
    PATCH_NX = VIC_PATCH_TILES_X * VIC_TILE_SIDE + 2,
    PATCH_NY = VIC_PATCH_TILES_Y * VIC_TILE_SIDE + 2,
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

static bool writes_whole_panels(const vic_filter_job *job) {
    return !job->out_shape.planar && job->out_shape.channels % PANEL_WIDTH == 0;
}

static void write_one_by_one(const vic_filter_job *job, int x, int y, int panel,
                             const float *values, const float *addend, float *out) {
    vic_tensor_shape shape = job->out_shape;
    int zoom = job->filter->shape.shuffle ? 2 : 1, first = panel * PANEL_WIDTH;
    int count = VIC_MIN(PANEL_WIDTH, job->filter->shape.out_channels - first);
    int place = first / shape.channels, channel = first % shape.channels;
    size_t pixel_stride = shape.planar ? 1 : shape.channels;
    size_t channel_stride = shape.planar ? (size_t)shape.nx * shape.ny : 1;
    for (int k = 0; k < count; k++) {
        int to_x = zoom * x + (place & 1), to_y = zoom * y + (place >> 1);
        if (to_x < shape.nx && to_y < shape.ny) {
            size_t at = ((size_t)to_y * shape.nx + to_x) * pixel_stride + channel * channel_stride;
            out[at] = addend ? addend[at] + values[k] : values[k];
        }
        if (++channel == shape.channels) {
            channel = 0;
            place++;
        }
    }
}

VIC_INLINE void store_run(const vic_filter_job *job, int x, int y, int count, int panel,
                          const float *values, const float *addend, float *out) {
    if (!writes_whole_panels(job)) {
        for (int k = 0; k < count; k++)
            write_one_by_one(job, x + k, y, panel, values + k * PANEL_WIDTH, addend, out);
        return;
    }
    vic_tensor_shape shape = job->out_shape;
    int zoom = 1, channel = panel * PANEL_WIDTH;
    if (job->filter->shape.shuffle) {
        int place = channel / shape.channels;
        zoom = 2;
        channel %= shape.channels;
        x = 2 * x + (place & 1);
        y = 2 * y + (place >> 1);
        count = y < shape.ny ? VIC_MIN(count, (shape.nx - x + 1) / 2) : 0;
    }
    for (int k = 0; k < count; k++, x += zoom, values += PANEL_WIDTH) {
        size_t at = ((size_t)y * shape.nx + x) * shape.channels + channel;
        for (int c = 0; c < PANEL_WIDTH; c += VIC_LANES)
            vic_store(out + at + c, addend ? vic_load(addend + at + c) + vic_load(values + c)
                                           : vic_load(values + c));
    }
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

static void modulate_run(const float *in, int count, int channels, const float *modulation,
                         float *out) {
    for (int k = 0; k < count; k++) {
        const float *from = in + k * channels;
        float factor = normalising_factor(from, channels);
        for (int c = 0; c < channels; c += VIC_LANES)
            vic_store(out + k * channels + c,
                      vic_load(from + c) * factor * (1 + vic_load(modulation + c)) +
                          vic_load(modulation + channels + c));
    }
    apply_silu(out, count * channels);
}

/* Copies the input under a patch, modulated if need be, with zeros beyond the edges. */
static void stage_patch(const vic_filter_job *job, int x, int y, int nx, int ny, float *patch) {
    int channels = job->in_shape.channels;
    int before = x == 0, inside = VIC_MIN(nx, job->in_shape.nx - (x - 1)) - before;
    size_t pixel = channels * sizeof *patch;
    for (int row = 0; row < ny; row++, patch += PATCH_NX * channels) {
        int from_y = y - 1 + row;
        if (from_y < 0 || from_y >= job->in_shape.ny) {
            memset(patch, 0, nx * pixel);
            continue;
        }
        const float *from =
            job->in + ((size_t)from_y * job->in_shape.nx + x - 1 + before) * channels;
        memset(patch, 0, before * pixel);
        memset(patch + (before + inside) * channels, 0, (nx - before - inside) * pixel);
        if (job->modulation)
            modulate_run(from, inside, channels, job->modulation, patch + before * channels);
        else
            memcpy(patch + before * channels, from, inside * pixel);
    }
}

VIC_INLINE void transform_tile_in(const float *pixels, size_t row_stride, int pixel_stride,
                                  float *points, size_t point_stride) {
    vic_floats half[VIC_TILE_INPUTS][VIC_TILE_INPUTS], line[VIC_TILE_INPUTS];
    VIC_UNROLL
    for (int row = 0; row < VIC_TILE_INPUTS; row++) {
        VIC_UNROLL
        for (int column = 0; column < VIC_TILE_INPUTS; column++)
            line[column] = vic_load(pixels + row * row_stride + column * pixel_stride);
        winograd_in(line, &half[0][row], VIC_TILE_INPUTS);
    }
    VIC_UNROLL
    for (int column = 0; column < VIC_TILE_INPUTS; column++) {
        winograd_in(half[column], line, 1);
        VIC_UNROLL
        for (int row = 0; row < VIC_TILE_INPUTS; row++, points += point_stride)
            vic_store(points, line[row]);
    }
}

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

static void winograd(const vic_filter_job *job, int x, int y, int first, int end, float *scratch) {
    const vic_filter *filter = job->filter;
    int tiles_x = VIC_MIN(VIC_PATCH_TILES_X, VIC_CEIL_DIV(job->nx - x, VIC_TILE_SIDE));
    int tiles_y = VIC_MIN(VIC_PATCH_TILES_Y, VIC_CEIL_DIV(job->ny - y, VIC_TILE_SIDE));
    int rows = VIC_ROUND_UP(tiles_x * tiles_y, ROW_MULTIPLE);
    size_t stride = left_stride(filter), panel_floats = (size_t)filter->depth * PANEL_WIDTH;
    /* The patch is spent before the first product, so they share their place in the cache. */
    float *left = scratch, *patch = left + VIC_TILE_POINTS * stride, *products = patch;

    stage_patch(job, x, y, tiles_x * VIC_TILE_SIDE + 2, tiles_y * VIC_TILE_SIDE + 2, patch);
    transform_patch_in(filter, patch, tiles_x, tiles_y, left);
    for (int panel = first; panel < end; panel++) {
        const float *weights = filter->weights + panel * panel_floats * VIC_TILE_POINTS;
        for (int point = 0; point < VIC_TILE_POINTS; point++)
            multiply(rows, left + point * stride, weights + point * panel_floats, filter->depth,
                     products + point * PRODUCT_STRIDE);
        transform_patch_out(job, products, x, y, tiles_x, tiles_y, panel);
    }
}

/* ---- Any other filter ---- */

/* The input under the filter at (x, y), as [y][x][channel]. */
static void gather_window(const vic_filter_job *job, int x, int y, float *window) {
    vic_filter_shape shape = job->filter->shape;
    vic_tensor_shape in = job->in_shape;
    size_t plane = (size_t)in.nx * in.ny;
    for (int dy = 0; dy < shape.side; dy++)
        for (int dx = 0; dx < shape.side; dx++, window += in.channels) {
            int from_x = x * shape.stride - shape.padding + dx;
            int from_y = y * shape.stride - shape.padding + dy;
            bool outside = from_x < 0 || from_y < 0 || from_x >= in.nx || from_y >= in.ny;
            size_t pixel = (size_t)VIC_MIN(from_y, in.ny - 1) * in.nx + VIC_MIN(from_x, in.nx - 1);
            if (outside && shape.padding)
                memset(window, 0, in.channels * sizeof *window);
            else if (in.planar)
                for (int c = 0; c < in.channels; c++)
                    window[c] = job->in[c * plane + pixel];
            else
                memcpy(window, job->in + pixel * in.channels, in.channels * sizeof *window);
        }
}

static void direct(const vic_filter_job *job, int x, int y, int first, int end, float *scratch) {
    const vic_filter *filter = job->filter;
    int count = VIC_MIN(VIC_BLOCK_ROWS, job->nx - x), depth = filter->depth;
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
static void transform_taps(const vic_floats *taps, float *points, size_t point_stride) {
    vic_floats half[VIC_TILE_INPUTS][3], line[VIC_TILE_INPUTS];
    for (int row = 0; row < 3; row++)
        winograd_taps(taps + 3 * row, &half[0][row], 3);
    for (int column = 0; column < VIC_TILE_INPUTS; column++) {
        winograd_taps(half[column], line, 1);
        for (int row = 0; row < VIC_TILE_INPUTS; row++, points += point_stride)
            vic_store(points, line[row]);
    }
}

/* The output channel at a packed position; -1 for padding. */
static int channel_at(vic_filter_shape shape, int position) {
    int quarter = shape.out_channels / 4;
    if (position >= shape.out_channels)
        return -1;
    return shape.shuffle ? position % quarter * 4 + position / quarter : position;
}

static void pack(vic_filter *filter, int panel, const float *weights, const float *bias) {
    vic_filter_shape shape = filter->shape;
    int tap_count = shape.side * shape.side, channels[PANEL_WIDTH];
    size_t panel_floats = (size_t)filter->depth * PANEL_WIDTH;
    float *packed =
        filter->weights + panel * panel_floats * (filter->winograd ? VIC_TILE_POINTS : 1);
    for (int k = 0; k < PANEL_WIDTH; k++) {
        channels[k] = channel_at(shape, panel * PANEL_WIDTH + k);
        filter->bias[panel * PANEL_WIDTH + k] = bias && channels[k] >= 0 ? bias[channels[k]] : 0;
    }
    memset(packed, 0, panel_floats * sizeof *packed);
    for (int in = 0; in < shape.in_channels; in++)
        for (int first = 0; first < PANEL_WIDTH; first += VIC_LANES) {
            float taps[VIC_MAX_FILTER_SIDE * VIC_MAX_FILTER_SIDE][VIC_LANES]
                __attribute__((aligned(64))) = {0};
            for (int lane = 0; lane < VIC_LANES && channels[first + lane] >= 0; lane++)
                for (int tap = 0; tap < tap_count; tap++)
                    taps[tap][lane] =
                        weights[(channels[first + lane] * shape.in_channels + in) * tap_count +
                                tap];
            float *to = packed + in * PANEL_WIDTH + first;
            if (filter->winograd)
                transform_taps((const vic_floats *)taps, to, panel_floats);
            else
                for (int tap = 0; tap < tap_count; tap++)
                    vic_store(to + tap * shape.in_channels * PANEL_WIDTH, vic_load(taps[tap]));
        }
}

const vic_filter_kernels VIC_SIMD_NAME(vic_filter_kernels) = {PANEL_WIDTH, scratch_floats, pack,
                                                              winograd, direct};
