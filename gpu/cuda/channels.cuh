/* A pixel's channels, which kernels take four at a time: a quad. */
#ifndef VIC_GPU_CUDA_CHANNELS_CUH
#define VIC_GPU_CUDA_CHANNELS_CUH

#include "gpu/cuda/sums.cuh"

#include <cuda_bf16.h>

using bf16 = __nv_bfloat16;

struct alignas(16) quad {
    float at[4];
    __device__ float squares() const {
        return at[0] * at[0] + at[1] * at[1] + at[2] * at[2] + at[3] * at[3];
    }
};

/* Two of bf16. As plain words, unlike CUDA's own pairs, they are moved in one instruction. */
static __device__ __forceinline__ unsigned rounded(float first, float second) {
    unsigned pair;
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(second), "f"(first));
    return pair;
}

static __device__ __forceinline__ uint2 rounded(quad q) {
    return {rounded(q.at[0], q.at[1]), rounded(q.at[2], q.at[3])};
}

static __device__ __forceinline__ quad widened(uint2 pairs) {
    return {__uint_as_float(pairs.x << 16), __uint_as_float(pairs.x & 0xffff0000),
            __uint_as_float(pairs.y << 16), __uint_as_float(pairs.y & 0xffff0000)};
}

/* Tensors stream past, and should not push the weights out of the nearest cache. */
static __device__ __forceinline__ quad load_quad(const float *from) {
    float4 v = __ldcg(reinterpret_cast<const float4 *>(from));
    return {v.x, v.y, v.z, v.w};
}

static __device__ __forceinline__ quad load_quad_if(bool is_wanted, const float *from) {
    quad q = {};
    asm volatile(
        "{.reg .pred p; setp.ne.u32 p, %5, 0; @p ld.global.cg.v4.f32 {%0, %1, %2, %3}, [%4];}"
        : "+f"(q.at[0]), "+f"(q.at[1]), "+f"(q.at[2]), "+f"(q.at[3])
        : "l"(from), "r"(unsigned(is_wanted)));
    return q;
}

static __device__ __forceinline__ quad load_quad_if(bool is_wanted, const bf16 *from) {
    uint2 pairs = {};
    asm volatile("{.reg .pred p; setp.ne.u32 p, %3, 0; @p ld.global.cg.v2.u32 {%0, %1}, [%2];}"
                 : "+r"(pairs.x), "+r"(pairs.y)
                 : "l"(from), "r"(unsigned(is_wanted)));
    return widened(pairs);
}

static __device__ __forceinline__ void store_quad(float *to, quad q) {
    *reinterpret_cast<float4 *>(to) = {q.at[0], q.at[1], q.at[2], q.at[3]};
}

static __device__ __forceinline__ void store_quad(bf16 *to, quad q) {
    *reinterpret_cast<uint2 *>(to) = rounded(q);
}

/* Every lane of the warp calls it. The sum is over its group of `lanes`, a power of 2. */
static __device__ __forceinline__ float across_lanes(float value, int lanes) {
    for (int distance = lanes / 2; distance; distance /= 2)
        value += __shfl_xor_sync(ALL_LANES, value, distance);
    return value;
}

static __device__ __forceinline__ float normalising_factor(float squares, int channels) {
    return rsqrtf(__fdividef(squares, float(channels)) + VIC_NORM_EPSILON);
}

/* One instruction, good to 11 bits, for a value that is then rounded to 8. */
static __device__ __forceinline__ float rough_silu_of_twice(float half) {
    float tanh_of_half;
    asm("tanh.approx.f32 %0, %1;" : "=f"(tanh_of_half) : "f"(half));
    return half + half * tanh_of_half;
}

static __device__ __forceinline__ float silu_slope(float x) {
    float sigmoid = __fdividef(1, 1 + __expf(-x));
    return sigmoid * (1 + x * (1 - sigmoid));
}

/* The part of a modulation that belongs to a quad. */
struct modulator {
    quad scale, shift;

    modulator() = default;
    __device__ modulator(const float *modulation, int channels, int first)
        : scale(load_quad(modulation + first)), shift(load_quad(modulation + channels + first)) {
    }
    __device__ float before_silu(float normal, int c) const {
        return normal * (1 + scale.at[c]) + shift.at[c];
    }
    __device__ quad operator()(quad q, float norm) const {
        EACH(c, 4) {
            float gain = (1 + scale.at[c]) / 2;
            q.at[c] = rough_silu_of_twice(fmaf(q.at[c] * norm, gain, shift.at[c] / 2));
        }
        return q;
    }
};

/* Writes what a modulated filter sees, as [item][y][x][channel]. */
void vic_card_modulate(vic_card *card, int batch, vic_tensor in, vic_view modulation, bf16 *out);

#endif
