/* What a device's network operations compute. */
#ifndef VIC_DEVICE_LAYERS_H
#define VIC_DEVICE_LAYERS_H

#include <stdbool.h>

#include "device/view.h"

enum {
    VIC_CHANNEL_MULTIPLE = 16,
    VIC_MAX_NORMALISED_CHANNELS = 1024,
    VIC_HEAD_CHANNELS = 32,
    VIC_WINDOW_SIDE = 8,
    VIC_MAX_TOKENS = 64,       /* as many as the `general` recipe has */
    VIC_ATTENDED_TOKENS = 128, /* the most that `attend` takes */
};

/* To normalise is to divide a pixel's channels by sqrt(their mean square + this). */
#define VIC_NORM_EPSILON 1e-4f

/* Only a filter's input or output may be planar, or have channels that are not a multiple of
   VIC_CHANNEL_MULTIPLE; what is planar has fewer than that. All other tensors, and modulations,
   start at a multiple of 4 floats. */
typedef struct {
    int nx, ny, channels;
    bool planar; /* [channel][y][x]; otherwise [y][x][channel] */
} vic_tensor_shape;

typedef struct {
    vic_tensor_shape shape;
    vic_view values;
} vic_tensor;

/* A learned convolution, of stride 1 or 2. Its side is the stride, plus 2 with a padding of 1. It
   reads zeros beyond a padded edge. Without padding it repeats the last pixel, so that halving an
   odd size rounds up. */
typedef struct {
    int in_channels, out_channels;
    int side, stride, padding;
    /* Channel 4 c + 2 dy + dx of pixel (x, y) goes to channel c of pixel (2 x + dx, 2 y + dy), as
       far as the output reaches. */
    bool shuffle;
} vic_filter_shape;

typedef struct vic_filter vic_filter;

/* out = [addend + | silu] (filter([silu(normalise(in) * (1 + scale) + shift)]) + bias) */
typedef struct {
    vic_tensor in, out;
    /* Optional, for a 3 x 3 filter: the scales, then the shifts, one for each input channel. */
    vic_view modulation;
    bool silu;
    /* Optional, and shaped as `out`, which then has a multiple of VIC_CHANNEL_MULTIPLE channels:
       what to add to, which may be `out` itself, and a place for what went into the last silu. That
       is for `filter_backward`, in a form of the backend's own. */
    vic_view addend, before_silu;
    /* A hidden tensor is in such a form too. It goes from one filter to others, of stride 1, which
       neither shuffle nor modulate it. */
    bool in_is_hidden, out_is_hidden;
} vic_filter_operands;

/* Each pixel attends to the pixels of its window and to the tokens, in heads of VIC_HEAD_CHANNELS
   whose queries and keys are normalised. Windows at the far edges may be partial. Keys come before
   values along the channels. There may be no tokens: their nx is then 0. */
typedef struct {
    vic_tensor queries, keys_values, token_keys_values, out;
} vic_attention_operands;

/* ---- Training. A gradient is laid out as the tensor that it belongs to. ---- */

/* A trainable filter's fp32 master arrays, which all items share: weights as [out][in][y][x]. The
   bias and its gradient may be absent. */
typedef struct {
    vic_view weights, bias;
    vic_view weight_gradient, bias_gradient;
} vic_filter_parameters;

/* The backward pass of out = [silu] (filter(seen) + bias), where `seen` is `in`, modulated as in
   the forward pass if there is a modulation. The gradients of the weights and the bias, summed over
   the batch, are added to those of the filter's parameters.

   No edge is ragged here: the input of a filter of stride 2, and a shuffled output, have even
   sides. */
typedef struct {
    vic_tensor in;
    vic_view modulation;
    vic_tensor out_gradient;
    /* Optional: gets the gradient of `seen`, or has it added. It is asked only of a 1 x 1 or padded
       3 x 3 filter of stride 1, or an unshuffled 2 x 2 one of stride 2, whose input is not planar
       and has a multiple of VIC_CHANNEL_MULTIPLE channels. */
    vic_view seen_gradient;
    bool accumulate;
    vic_view before_silu; /* if there was a silu; `out_gradient` is then spent */
    /* A hidden gradient is not added to, and goes to this or to `normalise_backward`. */
    bool in_is_hidden, out_gradient_is_hidden, seen_gradient_is_hidden;
} vic_filter_backward_operands;

/* The backward pass of out = normalise(in), or with a modulation, of
   out = silu(normalise(in) * (1 + scale) + shift). */
typedef struct {
    vic_tensor in;
    vic_view modulation;
    vic_view out_gradient;
    vic_view in_gradient;         /* added to */
    vic_view modulation_gradient; /* written, for each item, if there is a modulation */
    bool out_gradient_is_hidden;
} vic_normalise_backward_operands;

/* The backward pass of `attend`. All three gradients are written; the tokens' is absent if they
   are. */
typedef struct {
    vic_attention_operands forward; /* `out` still holds the result */
    vic_view out_gradient;
    vic_view query_gradient, key_value_gradient, token_gradient;
} vic_attention_backward_operands;

/* out = alpha a b + beta out, for each item. Matrices are dense and stored by rows: `a` is
   rows x depth, or depth x rows if transposed; `b` is depth x columns, or columns x depth if
   transposed. `out` is neither of them, and with a beta of 0 it is not read. A GPU may round the
   factors to 8 bits of mantissa. */
typedef struct {
    int rows, columns, depth;
    vic_view a, b, out;
    bool transpose_a, transpose_b;
    float alpha, beta;
} vic_product_operands;

#endif
