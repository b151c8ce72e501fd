/* The CPU backend's inner loops. Each does one thread's piece of an operation on one item. */
#ifndef VIC_DEVICE_CPU_KERNELS_H
#define VIC_DEVICE_CPU_KERNELS_H

#include "base/simd.h"
#include "device/formula.h"
#include "device/layers.h"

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
};

/* Output channels come in panels, each as wide as two vectors. Those of a shuffling filter are
   sorted by the pixel that they go to. */
struct vic_filter {
    vic_filter_shape shape;
    bool winograd;
    int depth; /* terms of one product, padded to a multiple of VIC_CHANNEL_MULTIPLE */
    int panel_count;
    float *weights; /* [panel][Winograd point, if any][depth][channel] */
    float *bias;    /* [panel][channel] */
};

/* One item's side of a vic_filter_operands. */
typedef struct {
    const vic_filter *filter;
    vic_tensor_shape in_shape, out_shape;
    int nx, ny; /* of the filter's result, before any shuffle */
    const float *in, *modulation, *addend;
    float *out, *before_silu;
    bool silu;
} vic_filter_job;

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

/* One item's side of a vic_attention_operands. */
typedef struct {
    vic_tensor_shape shape;
    int token_count;
    const float *queries, *keys_values, *token_keys_values;
    float *out;
} vic_attention_job;

typedef struct {
    void (*normalise)(const float *in, float *out, int pixels, int channels);
    /* One head of the window that starts at pixel (x, y). */
    void (*attend)(const vic_attention_job *job, int x, int y, int head);
} vic_attention_kernels;

VIC_SIMD_DECLARE(vic_vector_kernels, vic_vector_kernels);
VIC_SIMD_DECLARE(vic_filter_kernels, vic_filter_kernels);
VIC_SIMD_DECLARE(vic_attention_kernels, vic_attention_kernels);

#endif
