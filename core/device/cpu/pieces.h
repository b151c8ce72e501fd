/* Where a piece of a filter's work finds its input and its output, in both the forward and the
   backward pass. For *.simd.c files. */
#ifndef VIC_DEVICE_CPU_PIECES_H
#define VIC_DEVICE_CPU_PIECES_H

#include <string.h>

#include "device/cpu/channels.h"
#include "device/cpu/product.h"
#include "device/cpu/winograd.h"

enum {
    PATCH_NX = VIC_PATCH_TILES_X * VIC_TILE_SIDE + 2,
    PATCH_NY = VIC_PATCH_TILES_Y * VIC_TILE_SIDE + 2,
};

static inline void modulate_run(const float *in, int count, int channels, const float *modulation,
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
static inline void stage_patch(const vic_filter_job *job, int x, int y, int nx, int ny,
                               float *patch) {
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

/* The input under the filter at (x, y), as [y][x][channel]. */
static inline void gather_window(const vic_filter_job *job, int x, int y, float *window) {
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

/* The output channel at a packed position; -1 for padding. */
static inline int channel_at(vic_filter_shape shape, int position) {
    int quarter = shape.out_channels / 4;
    if (position >= shape.out_channels)
        return -1;
    return shape.shuffle ? position % quarter * 4 + position / quarter : position;
}

/* Evenly spaced floats of the output. */
typedef struct {
    size_t at, step;
    int count;
} span;

/* Where the results at one packed position go, for `count` pixels along a row from (x, y) on. */
VIC_INLINE span span_of(const vic_filter_job *job, int x, int y, int count, int position) {
    vic_tensor_shape shape = job->out_shape;
    if (position >= job->filter->shape.out_channels)
        return (span){0};
    size_t zoom = 1, channel = position;
    if (job->filter->shape.shuffle) {
        int place = position / shape.channels;
        zoom = 2;
        channel = position % shape.channels;
        x = 2 * x + (place & 1);
        y = 2 * y + (place >> 1);
        count = y < shape.ny ? VIC_MIN(count, (shape.nx - x + 1) / 2) : 0;
    }
    size_t pixel = (size_t)y * shape.nx + x;
    return shape.planar ? (span){channel * shape.nx * shape.ny + pixel, zoom, count}
                        : (span){pixel * shape.channels + channel, zoom * shape.channels, count};
}

/* Whether each vector of packed positions lies together in the output. */
VIC_INLINE bool has_whole_vectors(const vic_filter_job *job) {
    return !job->out_shape.planar && job->out_shape.channels % VIC_LANES == 0;
}

#endif
