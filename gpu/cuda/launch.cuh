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
constexpr int MOST_SHARED_BYTES = 80 << 10;
constexpr unsigned ALL_LANES = 0xffffffff;

#define EACH(i, count) _Pragma("unroll") for (int i = 0; i < (count); i++)

static inline vic_card *card_of(vic_device *device) {
    return reinterpret_cast<vic_card *>(device);
}

template <typename T> T *scratch(vic_card *card, vic_scratch which, size_t count) {
    return static_cast<T *>(vic_card_scratch(card, which, count * sizeof(T)));
}

/* An object on the host among the things made. */
template <typename T> T *keep(vic_card *card, const T &object) {
    T *copy = static_cast<T *>(vic_card_own(card, &card->made, malloc(sizeof(T)),
                                            [](vic_card *, void *made) { free(made); }));
    if (!copy || !vic_card_works(card))
        return nullptr;
    *copy = object;
    return copy;
}

/* Device memory that lasts to the end of a scope. */
template <typename T> struct temporary {
    vic_card *const card;
    T *const values;
    temporary(vic_card *card, size_t count, const T *from = nullptr)
        : card(card), values(static_cast<T *>(vic_card_allocate(card, from, count * sizeof(T)))) {
    }
    temporary(const temporary &) = delete;
    ~temporary() {
        vic_card_release(card, values);
    }
};

/* Blocks are numbered by blockIdx.x, and the items of the batch by blockIdx.y. */
struct extent {
    size_t blocks;
    int batch, threads = THREADS;
    size_t shared_bytes = 0;
};

/* Every kernel begins with this. On Hopper and later a kernel starts while the one before it is
   still running, which hides the time of a launch, and here it waits for that one's results. */
static __device__ __forceinline__ void await_turn() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;\ngriddepcontrol.launch_dependents;" ::: "memory");
#endif
}

/* 0 if it is not wanted. The compiler's own way is a branch, after which it often waits for one
   load before it starts the next. */
static __device__ __forceinline__ float load_if(bool is_wanted, const float *from) {
    float value = 0;
    asm volatile("{.reg .pred p; setp.ne.u32 p, %2, 0; @p ld.global.f32 %0, [%1];}"
                 : "+f"(value)
                 : "l"(from), "r"(unsigned(is_wanted)));
    return value;
}

static __device__ __forceinline__ void prefetch_line(const void *address) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

template <typename Kernel> bool awaits_its_turn(vic_card *card, Kernel kernel) {
    cudaFuncAttributes attributes;
    if (!card->kernel_architecture && VIC_CUDA(card, cudaFuncGetAttributes, &attributes, kernel))
        card->kernel_architecture = attributes.ptxVersion;
    return card->kernel_architecture >= 90;
}

template <typename... Parameters, typename... Arguments>
void launch(vic_card *card, void (*kernel)(Parameters...), extent e, Arguments... arguments) {
    if (e.blocks > INT32_MAX || e.batch > VIC_MOST_ITEMS)
        vic_card_fail(card, true, nullptr, nullptr);
    if (!e.blocks || !e.batch)
        return;
    if (e.shared_bytes > 32 << 10)
        (void)VIC_CUDA(card, cudaFuncSetAttribute, kernel,
                       cudaFuncAttributeMaxDynamicSharedMemorySize, MOST_SHARED_BYTES);
    cudaLaunchAttribute early = {};
    early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    early.val.programmaticStreamSerializationAllowed = 1;
    cudaLaunchConfig_t config = {
        dim3(e.blocks, e.batch), dim3(e.threads), e.shared_bytes,
        card->lane->stream,      &early,          awaits_its_turn(card, kernel)};
    (void)VIC_CUDA(card, cudaLaunchKernelEx, &config, kernel, arguments...);
}

template <typename Body>
__global__ void __launch_bounds__(THREADS) each_cell(unsigned nx, size_t count, Body body) {
    await_turn();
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
    launch(card, each_cell<Body>, {VIC_CEIL_DIV(count, THREADS), batch}, nx, count, body);
}

/* Calls work(0) and work(1), whose operations may overlap. */
template <typename Work> void both(vic_card *card, Work work) {
    vic_card_side_by_side(
        &card->table, 2, [](const void *w, int k) { (*static_cast<const Work *>(w))(k); }, &work);
}

#endif
