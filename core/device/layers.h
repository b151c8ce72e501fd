/* What a device's network operations compute. */
#ifndef VIC_DEVICE_LAYERS_H
#define VIC_DEVICE_LAYERS_H

#include <stdbool.h>

#include "device/view.h"

enum {
    VIC_CHANNEL_MULTIPLE = 16,
    VIC_MAX_FILTER_SIDE = 4,
    VIC_HEAD_CHANNELS = 32,
    VIC_WINDOW_SIDE = 8,
    VIC_MAX_TOKENS = 64,
};

/* To normalise is to divide a pixel's channels by sqrt(their mean square + this). */
#define VIC_NORM_EPSILON 1e-4f

/* Only a filter's input or output may be planar, or have channels that are not a multiple of
   VIC_CHANNEL_MULTIPLE. */
typedef struct {
    int nx, ny, channels;
    bool planar; /* [channel][y][x]; otherwise [y][x][channel] */
} vic_tensor_shape;

typedef struct {
    vic_tensor_shape shape;
    vic_view values;
} vic_tensor;

/* A learned convolution; one of side 1 is a linear layer. It reads zeros beyond a padded edge.
   Without padding it repeats the last pixel, so that halving an odd size rounds up. */
typedef struct {
    int in_channels, out_channels;
    int side, stride, padding;
    /* Channel 4 c + 2 dy + dx of pixel (x, y) goes to channel c of pixel (2 x + dx, 2 y + dy), as
       far as the output reaches. */
    bool shuffle;
} vic_filter_shape;

typedef struct vic_filter vic_filter;

/* out = [out +] [silu] (filter([silu(normalise(in) * (1 + scale) + shift)]) + bias) */
typedef struct {
    vic_tensor in, out;
    /* Optional, for a 3 x 3 filter: the scales, then the shifts, one for each input channel. */
    vic_view modulation;
    bool silu, accumulate;
} vic_filter_operands;

/* Each pixel attends to the pixels of its window and to the tokens, in heads of VIC_HEAD_CHANNELS
   whose queries and keys are normalised. Windows at the far edges may be partial. Keys come before
   values along the channels. */
typedef struct {
    vic_tensor queries, keys_values, token_keys_values, out;
} vic_attention_operands;

#endif
