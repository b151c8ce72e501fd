/* Sums, in an order that follows from sizes alone. No kernel adds floats atomically, so a run
   repeats bit for bit. */
#ifndef VIC_GPU_CUDA_SUMS_CUH
#define VIC_GPU_CUDA_SUMS_CUH

#include "gpu/cuda/launch.cuh"

/* A block shares each of its columns among `lanes` threads. */
template <typename Term, typename Store>
__global__ void __launch_bounds__(THREADS)
    add_rows(int rows, int columns, int lanes, Term term, Store store) {
    __shared__ float shares[THREADS];
    await_turn();
    int wide = THREADS / lanes, column = blockIdx.x * wide + threadIdx.x % wide;
    float sum = 0;
#pragma unroll 8
    for (int row = threadIdx.x / wide; column < columns && row < rows; row += lanes)
        sum += term(int(blockIdx.y), row, column);
    shares[threadIdx.x] = sum;
    __syncthreads();
    if (threadIdx.x >= wide || column >= columns)
        return;
    for (int lane = 1; lane < lanes; lane++)
        sum += shares[lane * wide + threadIdx.x];
    store(int(blockIdx.y), column, sum);
}

/* Calls store(item, column, the sum over rows of term(item, row, column)). It is for joining
   partial sums, of up to some thousands of rows. */
template <typename Term, typename Store>
void sum_columns(vic_card *card, int batch, int rows, int columns, Term term, Store store) {
    int lanes = 1;
    while (lanes < WARP && 8 * lanes < rows)
        lanes *= 2;
    launch(card, add_rows<Term, Store>, {VIC_CEIL_DIV(size_t(columns) * lanes, THREADS), batch},
           rows, columns, lanes, term, store);
}

/* `parts` are [item][row][column]. */
static inline void join_parts(vic_card *card, int batch, int rows, int columns, const float *parts,
                              vic_view sums) {
    sum_columns(
        card, batch, rows, columns,
        [=] __device__(int item, int row, int k) {
            return parts[(size_t(item) * rows + row) * columns + k];
        },
        [=] __device__(int item, int k, float sum) { floats(sums, item)[k] = sum; });
}

struct adding {
    template <typename T> __device__ T operator()(T a, T b) const {
        return a + b;
    }
};

struct largest_of {
    template <typename T> __device__ T operator()(T a, T b) const {
        return b > a ? b : a;
    }
};

/* Every lane of the warp calls it, and gets the result. */
template <typename T, typename Join = adding> __device__ T across_warp(T value, Join join = {}) {
    for (int distance = WARP / 2; distance; distance /= 2)
        value = join(value, __shfl_xor_sync(ALL_LANES, value, distance));
    return value;
}

/* The same for a block. */
template <typename T, typename Join = adding> __device__ T across_block(T value, Join join = {}) {
    __shared__ T of_warp[WARP];
    value = across_warp(value, join);
    __syncthreads(); /* an earlier call may still be reading */
    if (threadIdx.x % WARP == 0)
        of_warp[threadIdx.x / WARP] = value;
    __syncthreads();
    value = of_warp[0];
    for (int warp = 1; warp < blockDim.x / WARP; warp++)
        value = join(value, of_warp[warp]);
    return value;
}

#endif
