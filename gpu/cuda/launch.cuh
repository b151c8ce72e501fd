/* What every kernel file includes: memory and launches. */
#ifndef VIC_GPU_CUDA_LAUNCH_CUH
#define VIC_GPU_CUDA_LAUNCH_CUH

/* These have C++ parts, and so come before the C headers that include them. */
#define R123_CUDA_DEVICE __host__ __device__
#include <Random123/philox.h>
#include <cuda_runtime.h>
#include <math.h>

extern "C" {
#include "gpu/cuda/libraries.h"
#include "gpu/cuda/operations.h"
}

constexpr int WARP = 32, THREADS = 256;
constexpr unsigned ALL_LANES = 0xffffffff;

static inline vic_card *card_of(vic_device *device) {
    return reinterpret_cast<vic_card *>(device);
}

template <typename T> T *scratch(vic_card *card, vic_scratch which, size_t count) {
    return static_cast<T *>(vic_card_scratch(card, which, count * sizeof(T)));
}

/* An object on the host that lives as long as the card. */
template <typename T> T *keep(vic_card *card, const T &object) {
    T *copy = static_cast<T *>(vic_card_own(card, malloc(sizeof(T)), free));
    if (!copy || !vic_card_works(card))
        return nullptr;
    *copy = object;
    return copy;
}

/* Device memory that lasts to the end of a scope. */
template <typename T> struct temporary {
    T *const values;
    temporary(vic_card *card, size_t count, const T *from = nullptr)
        : values(static_cast<T *>(vic_card_allocate(card, from, count * sizeof(T)))) {
    }
    temporary(const temporary &) = delete;
    ~temporary() {
        vic_card_release(values);
    }
};

/* Blocks are numbered by blockIdx.x, and the items of the batch by blockIdx.y. */
template <typename... Parameters, typename... Arguments>
void launch(vic_card *card, void (*kernel)(Parameters...), size_t blocks, int batch, int threads,
            Arguments... arguments) {
    if (blocks > INT32_MAX || batch > VIC_MOST_ITEMS)
        vic_card_fail(card, true, nullptr, nullptr);
    if (!vic_card_works(card) || !blocks || !batch)
        return;
    cudaGetLastError(); /* a library may have left one that it dealt with */
    kernel<<<dim3(blocks, batch), threads, 0, card->stream>>>(arguments...);
    vic_card_check(card, cudaGetLastError(), "a launch");
}

template <typename Body>
__global__ void __launch_bounds__(THREADS) each_cell(unsigned nx, size_t count, Body body) {
    size_t i = size_t{blockIdx.x} * THREADS + threadIdx.x;
    if (i >= count)
        return;
    /* Division in 64 bits is several times slower. */
    unsigned y = count <= UINT32_MAX ? unsigned(i) / nx : i / nx;
    body(int(blockIdx.y), int(y), int(i - size_t{y} * nx));
}

/* Calls body(item, y, x) for every cell of a batch of nx x ny arrays. */
template <typename Body> void for_each(vic_card *card, int batch, size_t ny, int nx, Body body) {
    size_t count = ny * nx;
    launch(card, each_cell<Body>, VIC_CEIL_DIV(count, THREADS), batch, THREADS, nx, count, body);
}

#endif
