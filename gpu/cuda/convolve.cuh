#ifndef VIC_GPU_CUDA_CONVOLVE_CUH
#define VIC_GPU_CUDA_CONVOLVE_CUH

#include "gpu/cuda/sums.cuh"

/* An image, and the transform that it is padded to. */
struct padding {
    int nx, ny, length_x, length_y;
    __host__ __device__ int half_x() const {
        return length_x / 2 + 1;
    }
    __host__ __device__ size_t points() const {
        return size_t(length_x) * length_y;
    }
    __host__ __device__ size_t cells() const {
        return size_t(half_x()) * length_y;
    }
};

/* A transfer is the real part of the kernel's spectrum, over the number of points. It is [x][y] for
   the kernels of convolve.cu, and [y][x] for cuFFT, which takes the images too large for those. */
struct vic_device_convolver {
    padding shape;
    int reach_x, reach_y;
    vic_view transfer;
    bool is_fused;
};

/* The length that those kernels pad a side to, or 0 if they have none. */
int vic_card_fused_length(int side);

void vic_card_convolve_fused(vic_card *card, int batch, padding shape, vic_view transfers,
                             vic_view in, vic_view out);

#endif
