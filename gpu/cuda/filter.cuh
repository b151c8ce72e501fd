/* A learned convolution, as product.cuh takes it. */
#ifndef VIC_GPU_CUDA_FILTER_CUH
#define VIC_GPU_CUDA_FILTER_CUH

#include "gpu/cuda/product.cuh"

struct vic_filter {
    vic_filter_shape shape;
    vic_filter_parameters parameters;
    packed_weights forward, backward; /* only a trainable filter has the second */
    float *bias;

    __host__ __device__ int in_depth() const {
        return shape.in_channels * shape.stride * shape.stride;
    }
    /* The master arrays' row for channel k of an output cell. */
    __device__ int row(int k) const {
        int channels = shape.out_channels / 4;
        return shape.shuffle ? 4 * (k % channels) + k / channels : k;
    }
    /* Where the master arrays have the weight between two channels of cells, or -1. */
    __device__ int master_index(int out, int in, int dx, int dy) const {
        int pixel = in / shape.in_channels, reach = forward.side / 2;
        int x = (dx - reach) * shape.stride + pixel % 2 + shape.padding;
        int y = (dy - reach) * shape.stride + pixel / 2 + shape.padding;
        if (out >= shape.out_channels || in >= in_depth() || VIC_MIN(x, y) < 0 ||
            VIC_MAX(x, y) >= shape.side)
            return -1;
        return ((row(out) * shape.in_channels + in % shape.in_channels) * shape.side + y) *
                   shape.side +
               x;
    }
    /* Along an axis of the output. */
    int cell_count(int pixels) const {
        return shape.shuffle ? VIC_CEIL_DIV(pixels, 2) : pixels;
    }
};

/* A hidden tensor is bf16, from the start of its view. */
static inline cells cells_of(vic_card *card, vic_tensor t, bool is_folded, bool is_hidden) {
    return is_hidden ? rounded_cells(floats(t.values, 0), t.shape.nx, t.shape.ny, t.shape.channels)
                     : cells_of(card, t, is_folded);
}

#endif
