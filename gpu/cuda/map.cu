/* The vector operations: a kernel for each formula of the CPU's own formulas.h. */
#include "gpu/cuda/sums.cuh"

#include "device/formulas.h"

namespace {

constexpr size_t MOST_PIECES = 1024;

struct totals {
    double sum, size;
};

__device__ __forceinline__ vic_item item_of(const vic_map &map, const double *registers) {
    vic_item item = {};
    item.count = map.count;
    item.key = map.key;
    item.key.chain += blockIdx.y;
#pragma unroll
    for (int k = 0; k < VIC_MAX_OPERANDS; k++)
        item.v[k] = floats(map.operands[k], blockIdx.y);
#pragma unroll
    for (int k = 0; k < VIC_MAX_CONSTANTS; k++)
        item.c[k] = map.constants[k];
#pragma unroll
    for (int k = 0; k < VIC_MAX_SCALARS; k++)
        item.s[k] = map.scalars[k] ? float(registers[map.scalars[k]]) : 0;
    return item;
}

/* Each block leaves its totals, and the last of an item's to arrive joins them in their order. By
   then all have read their scalars, so a result may replace one. */
__device__ __noinline__ void join_pieces(totals own, volatile totals *pieces, unsigned *arrivals,
                                         double *sum, double *largest) {
    __shared__ bool is_last;
    own = {across_block(own.sum), across_block(own.size, largest_of{})};
    if (threadIdx.x == 0) {
        pieces[blockIdx.x].sum = own.sum;
        pieces[blockIdx.x].size = own.size;
        __threadfence();
        is_last = atomicInc(arrivals, gridDim.x - 1) == gridDim.x - 1;
        __threadfence();
    }
    __syncthreads();
    if (!is_last)
        return;
    totals all = {};
    for (unsigned piece = threadIdx.x; piece < gridDim.x; piece += THREADS)
        all = {all.sum + pieces[piece].sum, fmax(all.size, pieces[piece].size)};
    all = {across_block(all.sum), across_block(all.size, largest_of{})};
    if (threadIdx.x == 0) {
        *sum = all.sum;
        *largest = all.size;
    }
}

/* `pieces` is null if no result is wanted. */
template <typename Formula>
__global__ void __launch_bounds__(THREADS) apply(vic_map map, totals *pieces, unsigned *arrivals) {
    await_turn();
    double *registers = reinterpret_cast<double *>(map.registers) +
                        (map.registers ? blockIdx.y * VIC_REGISTER_COUNT : 0);
    const vic_item item = item_of(map, registers);
    double sum = 0;
    float size = 0;
#pragma unroll 1
    for (size_t i = blockIdx.x * THREADS + threadIdx.x; i < map.count; i += gridDim.x * THREADS) {
        vic_terms terms = Formula::at(&item, i);
        sum += terms.term;
        size = terms.size > size ? terms.size : size;
    }
    if (pieces)
        join_pieces({sum, size}, pieces + blockIdx.y * gridDim.x, arrivals + blockIdx.y,
                    registers + map.sum, registers + map.largest);
}

#define DEFINE_FORMULA(name)                                                             \
    struct formula_##name {                                                              \
        static __device__ __forceinline__ vic_terms at(const vic_item *item, size_t i) { \
            return vic_formula_##name(item, i);                                          \
        }                                                                                \
    };
VIC_FOR_EACH_FORMULA(DEFINE_FORMULA)

} // namespace

void vic_card_map(vic_device *device, int batch, const vic_map *map) {
#define KERNEL_OF(name) apply<formula_##name>,
    static void (*const kernels[])(vic_map, totals *,
                                   unsigned *) = {VIC_FOR_EACH_FORMULA(KERNEL_OF)};
    vic_card *card = card_of(device);
    bool has_results = map->registers && (map->sum || map->largest);
    size_t piece = has_results ? 2 * THREADS : THREADS;
    size_t blocks = VIC_CLAMP(VIC_CEIL_DIV(map->count, piece), 1, MOST_PIECES);
    launch(card, kernels[map->formula], {blocks, batch}, *map,
           has_results ? scratch<totals>(card, VIC_SCRATCH_SUMS, blocks * batch) : nullptr,
           card->lane->arrivals);
}
