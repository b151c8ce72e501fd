/* The CPU backend's inner loops. Each does one thread's piece of an operation on one item. */
#ifndef VIC_DEVICE_CPU_KERNELS_H
#define VIC_DEVICE_CPU_KERNELS_H

#include "base/simd.h"
#include "device/formula.h"
#include "device/layers.h"

static inline float *vic_cpu_floats(vic_view view, int item) {
    return view.buffer ? (float *)view.buffer + view.offset + item * view.stride : NULL;
}

typedef struct {
    double sum;
    float size;
} vic_totals;

typedef struct {
    vic_totals (*formulas[VIC_FORMULA_COUNT])(const vic_item *item, size_t begin, size_t end);
    /* Row y of a blur by 2 * radius + 1 taps. `line` has room for nx + 2 * radius floats. */
    void (*blur_row)(const float *image, int nx, int ny, int y, const float *taps, int radius,
                     float *line, float *out);
} vic_vector_kernels;

enum {
    VIC_TILE_SIDE = 4,   /* outputs of one Winograd tile, F(4 x 4, 3 x 3) */
    VIC_TILE_INPUTS = 6, /* and its inputs */
    VIC_TILE_POINTS = VIC_TILE_INPUTS * VIC_TILE_INPUTS,
    VIC_PATCH_TILES_X = 8, /* tiles that are multiplied together, in cache */
    VIC_PATCH_TILES_Y = 4,
    VIC_BLOCK_ROWS = VIC_PATCH_TILES_X * VIC_PATCH_TILES_Y, /* tiles or pixels of one product */
    VIC_MOST_TAPS = 6 * 6, /* those of the transpose of a shuffling 3 x 3 filter */
};

/* Where a filter finds a weight in an array: at out * its output channel + in * its input channel
   + taps[its tap]. A transposed filter reads the same array in another way. */
typedef struct {
    size_t out, in, taps[VIC_MOST_TAPS];
} vic_weight_layout;

/* Output channels come in panels, each as wide as two vectors. Those of a shuffling filter are
   sorted by the pixel that they go to. */
struct vic_filter {
    vic_filter_shape shape;
    bool winograd;
    int depth; /* terms of one product, padded to a multiple of VIC_CHANNEL_MULTIPLE */
    int panel_count;
    float *weights; /* [panel][Winograd point, if any][depth][channel] */
    float *bias;    /* [panel][channel] */
    vic_weight_layout layout;

    /* Only if it is trainable. */
    vic_filter_parameters master;
    vic_filter *transposed; /* from the output's gradient to the input's, if that can be asked */
};

static inline int vic_point_count(const vic_filter *filter) {
    return filter->winograd ? VIC_TILE_POINTS : 1;
}

static inline int vic_piece_nx(const vic_filter *filter) {
    return filter->winograd ? VIC_PATCH_TILES_X * VIC_TILE_SIDE : VIC_BLOCK_ROWS;
}

static inline int vic_piece_ny(const vic_filter *filter) {
    return filter->winograd ? VIC_PATCH_TILES_Y * VIC_TILE_SIDE : 1;
}

/* One item's side of a vic_filter_operands. */
typedef struct {
    const vic_filter *filter;
    vic_tensor_shape in_shape, out_shape;
    int nx, ny; /* of the filter's result, before any shuffle */
    const float *in, *modulation, *addend;
    float *out, *before_silu;
    bool silu;
} vic_filter_job;

/* The tiles, or the pixels, across and down the piece at pixel (x, y). */
static inline int vic_rows_across(const vic_filter_job *job, int x) {
    int nx = VIC_MIN(vic_piece_nx(job->filter), job->nx - x);
    return job->filter->winograd ? VIC_CEIL_DIV(nx, VIC_TILE_SIDE) : nx;
}

static inline int vic_rows_down(const vic_filter_job *job, int y) {
    return VIC_CEIL_DIV(VIC_MIN(vic_piece_ny(job->filter), job->ny - y), VIC_TILE_SIDE);
}

typedef struct {
    int panel_width;
    size_t (*scratch_floats)(const vic_filter *filter);
    /* Fills one panel of the filter from the arguments of make_filter. */
    void (*pack)(vic_filter *filter, int panel, const float *weights, const float *bias);
    /* Panels [first, end) of the patch of tiles, or the run of VIC_BLOCK_ROWS pixels, that starts
       at pixel (x, y). */
    void (*winograd)(const vic_filter_job *job, int x, int y, int first, int end, float *scratch);
    void (*direct)(const vic_filter_job *job, int x, int y, int first, int end, float *scratch);
} vic_filter_kernels;

/* The weights' gradient is a product summed over rows, which are tiles or pixels: of what the
   filter saw there, and of the output's gradient. Some pieces' rows are staged at a time. */
typedef struct {
    const vic_filter *filter;
    size_t row_stride, point_stride, panel_stride;
    float *seen;     /* [point][row][depth] */
    float *gradient; /* [point][panel][row][channel] */
    float *sums;     /* laid out as the filter's packed weights */
} vic_gradient_stage;

typedef struct {
    /* Stages the piece at pixel (x, y) from `row` on, and gives its share of the packed bias's
       gradient. The job's `out` is the output's gradient. */
    void (*stage)(const vic_gradient_stage *stage, const vic_filter_job *job, int x, int y, int row,
                  float *bias_share, float *scratch);
    /* Adds `rows` rows to terms [first, end) of one point and panel of the sums, or starts them.
       Each sum is one chain, so it does not matter how the rows are grouped. */
    void (*gather)(const vic_gradient_stage *stage, int rows, int point, int panel, int first,
                   int end, bool start);
    /* Adds one panel of the sums, and of the packed bias's gradient, to the master gradients. */
    void (*unpack)(const vic_gradient_stage *stage, int panel, const float *bias_sums);
    /* Rows [first, end) of one panel of columns of a vic_product_operands. */
    void (*multiply)(const vic_product_operands *product, const float *a, const float *b,
                     float *out, int panel, int first, int end);
} vic_gradient_kernels;

enum {
    VIC_PRODUCT_ROWS = 192
}; /* the most that `multiply` takes at once */

/* One item's side of a vic_normalise_backward_operands. */
typedef struct {
    int channels;
    const float *in, *modulation, *out_gradient;
    float *in_gradient;
} vic_normalise_job;

/* One item's side of a vic_attention_operands. */
typedef struct {
    vic_tensor_shape shape;
    int token_count;
    const float *queries, *keys_values, *token_keys_values;
    float *out;
    /* Only in the backward pass. */
    const float *out_gradient;
    float *query_gradient, *key_value_gradient, *token_gradient;
} vic_attention_job;

typedef struct {
    void (*normalise)(const float *in, float *out, int pixels, int channels);
    /* One head of the window that starts at pixel (x, y). */
    void (*attend)(const vic_attention_job *job, int x, int y, int head);
    /* Pixels [first, end), whose share of the modulation's gradient it writes. */
    void (*normalise_backward)(const vic_normalise_job *job, size_t first, size_t end,
                               float *modulation_share);
    /* One head of every window, in turn, since they all add to the tokens' gradient. */
    void (*attend_backward)(const vic_attention_job *job, int head);
} vic_attention_kernels;

VIC_SIMD_DECLARE(vic_vector_kernels, vic_vector_kernels);
VIC_SIMD_DECLARE(vic_filter_kernels, vic_filter_kernels);
VIC_SIMD_DECLARE(vic_gradient_kernels, vic_gradient_kernels);
VIC_SIMD_DECLARE(vic_attention_kernels, vic_attention_kernels);

#endif
