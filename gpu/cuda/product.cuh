/* The products of a filter, on the tensor cores.

   Every filter is taken as one of side 1 or 3 and stride 1, on a grid of cells. A cell is a pixel,
   or 2 x 2 of them in a folded tensor: the input of a filter of stride 2, or a shuffled output. */
#ifndef VIC_GPU_CUDA_PRODUCT_CUH
#define VIC_GPU_CUDA_PRODUCT_CUH

#include "gpu/cuda/channels.cuh"

constexpr int OCTET = 8;  /* a tensor of bf16 has a multiple of this many channels */
constexpr int STEP = 16;  /* input channels of one matrix instruction */
constexpr int SLICE = 32; /* output channels of a warp */
constexpr unsigned NOWHERE = ~0u;

/* A tensor as cells. Channel k of a folded cell is channel k % channels of its pixel k / channels,
   which counts along x first. */
struct cells {
    enum {
        QUADS, /* floats, of which four channels are neighbours */
        SCATTERED,
        ROUNDED, /* bf16, and not folded */
    } form;
    void *values;
    size_t stride; /* between items */
    int nx, ny, channels;
    unsigned step_x, step_channel;
    bool is_folded;

    __device__ int depth() const {
        return is_folded ? 4 * channels : channels;
    }
    __device__ int pixel_of(int k) const {
        return is_folded ? (k >= channels) + (k >= 2 * channels) + (k >= 3 * channels) : 0;
    }
    /* Beyond the far edges is nothing, or if it `repeats`, the last pixel. */
    __device__ unsigned locate(int x, int y, int k, bool repeats = false) const {
        int pixel = pixel_of(k);
        k -= pixel * channels;
        x = min((x << is_folded) + pixel % 2, repeats ? nx - 1 : nx);
        y = min((y << is_folded) + pixel / 2, repeats ? ny - 1 : ny);
        bool is_inside =
            (unsigned(x) < unsigned(nx)) & (unsigned(y) < unsigned(ny)) & (k < channels);
        return is_inside ? unsigned(y * nx + x) * step_x + k * step_channel : NOWHERE;
    }
    /* A channel of a cell and of the rows of cells after it, as far as there are any. */
    struct run {
        unsigned first;
        int rows;
    };
    __device__ run run_from(int x, int y, int k) const {
        unsigned first = locate(x, y, k);
        return {first,
                first == NOWHERE ? 0 : ((ny + is_folded - pixel_of(k) / 2) >> is_folded) - y};
    }
    __device__ unsigned step_row() const {
        return (nx << is_folded) * step_x;
    }
    template <typename T> __device__ T *item() const {
        return static_cast<T *>(values) + blockIdx.y * stride;
    }
};

static inline cells cells_of(vic_card *card, vic_tensor t, bool is_folded) {
    vic_tensor_shape s = t.shape;
    if (size_t(s.nx) * s.ny * s.channels >= NOWHERE)
        vic_card_fail(card, true, nullptr, nullptr);
    bool is_scattered = s.planar || s.channels % VIC_CHANNEL_MULTIPLE;
    return {is_scattered ? cells::SCATTERED : cells::QUADS,
            floats(t.values, 0),
            t.values.stride,
            s.nx,
            s.ny,
            s.channels,
            s.planar ? 1u : s.channels,
            s.planar ? unsigned(s.nx) * s.ny : 1,
            is_folded};
}

/* [item][y][x][channel], with no gaps. */
static inline cells rounded_cells(void *values, int nx, int ny, int channels) {
    return {
        cells::ROUNDED, values, size_t(nx) * ny * channels, nx, ny, channels, unsigned(channels), 1,
        false};
}

/* Weights in the order in which warps read them: [slice][step][dx][dy][half][lane]. */
struct packed_weights {
    uint4 *values;
    int side, steps, slices;

    __host__ __device__ size_t count() const {
        return size_t(slices) * steps * side * side * 2 * WARP;
    }
};

/* As vic_filter_operands, on nx x ny cells. */
struct product {
    packed_weights weights;
    int nx, ny;
    cells in, out;
    const float *bias; /* for all the slices; may be null */
    vic_view modulation, addend;
    bool silu;
    bf16 *before_silu;
};

/* It may take VIC_SCRATCH_IN for a modulation. */
void vic_card_product(vic_card *card, int batch, product p);

#endif
