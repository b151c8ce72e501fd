/* Sums, in an order that follows from sizes alone. No kernel adds floats atomically, so a run
   repeats bit for bit. */
#ifndef VIC_GPU_CUDA_SUMS_CUH
#define VIC_GPU_CUDA_SUMS_CUH

#include "gpu/cuda/launch.cuh"

constexpr size_t BUNCH = 64;

template <typename Term, typename Store>
void sum_bunches(vic_card *card, int batch, size_t rows, int columns, Term term, Store store) {
    for_each(card, batch, VIC_CEIL_DIV(rows, BUNCH), columns,
             [=] __device__(int item, int bunch, int column) {
                 double sum = 0;
                 for (size_t row = bunch * BUNCH; row < VIC_MIN((bunch + 1) * BUNCH, rows); row++)
                     sum += term(item, row, column);
                 store(item, bunch, column, sum);
             });
}

struct partial_sums {
    double *values;
    size_t rows;
    int columns;
    __device__ double &operator()(int item, size_t row, int column) const {
        return values[(item * rows + row) * columns + column];
    }
    __device__ void operator()(int item, size_t row, int column, double sum) const {
        (*this)(item, row, column) = sum;
    }
};

template <typename Store> struct last_sums {
    Store store;
    __device__ void operator()(int item, size_t, int column, double sum) const {
        store(item, column, float(sum));
    }
};

/* Calls store(item, column, the sum over rows of term(item, row, column)). Rows are added in
   bunches, then bunches in bunches, and so on. It takes VIC_SCRATCH_SUMS. */
template <typename Term, typename Store>
void sum_columns(vic_card *card, int batch, size_t rows, int columns, Term term, Store store) {
    if (rows <= BUNCH)
        return sum_bunches(card, batch, rows, columns, term, last_sums<Store>{store});
    size_t bunches = VIC_CEIL_DIV(rows, BUNCH), size = batch * bunches * columns;
    partial_sums from = {scratch<double>(card, VIC_SCRATCH_SUMS, 2 * size), bunches, columns};
    if (!from.values)
        return;
    sum_bunches(card, batch, rows, columns, term, from);
    for (double *spare = from.values + size; from.rows > BUNCH;) {
        partial_sums to = {spare, VIC_CEIL_DIV(from.rows, BUNCH), columns};
        sum_bunches(card, batch, from.rows, columns, from, to);
        spare = from.values;
        from = to;
    }
    sum_bunches(card, batch, from.rows, columns, from, last_sums<Store>{store});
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

/* The same for a block of THREADS. */
template <typename T, typename Join = adding> __device__ T across_block(T value, Join join = {}) {
    __shared__ T of_warp[THREADS / WARP];
    value = across_warp(value, join);
    __syncthreads(); /* an earlier call may still be reading */
    if (threadIdx.x % WARP == 0)
        of_warp[threadIdx.x / WARP] = value;
    __syncthreads();
    value = of_warp[0];
    for (int warp = 1; warp < THREADS / WARP; warp++)
        value = join(value, of_warp[warp]);
    return value;
}

#endif
