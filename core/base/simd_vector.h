/* The vector type of the instruction set being compiled. For *.simd.c files only: see simd.h. */
#ifndef VIC_BASE_SIMD_VECTOR_H
#define VIC_BASE_SIMD_VECTOR_H

#include <stdint.h>

#include "base/simd.h"

#if defined(VIC_SIMD_AVX512)
#define VIC_LANES 16
#define VIC_SIMD_NAME(name) name##_avx512
#elif defined(VIC_SIMD_AVX2)
#define VIC_LANES 8
#define VIC_SIMD_NAME(name) name##_avx2
#else
#define VIC_LANES 4
#define VIC_SIMD_NAME(name) name##_base
#endif

#define VIC_INLINE static inline __attribute__((always_inline))
#define VIC_UNROLL _Pragma("GCC unroll 32")

typedef float vic_floats __attribute__((vector_size(4 * VIC_LANES)));
typedef float vic_unaligned_floats __attribute__((vector_size(4 * VIC_LANES), aligned(4)));

VIC_INLINE vic_floats vic_load(const float *from) {
    return *(const vic_unaligned_floats *)from;
}

VIC_INLINE void vic_store(float *to, vic_floats value) {
    *(vic_unaligned_floats *)to = value;
}

VIC_INLINE vic_floats vic_splat(float value) {
    return value - (vic_floats){0};
}

/* Adds the lanes in a fixed order. */
VIC_INLINE float vic_sum_lanes(vic_floats v) {
#if VIC_LANES == 16
    v += __builtin_shufflevector(v, v, 8, 9, 10, 11, 12, 13, 14, 15, 0, 1, 2, 3, 4, 5, 6, 7);
    v += __builtin_shufflevector(v, v, 4, 5, 6, 7, 0, 1, 2, 3, 12, 13, 14, 15, 8, 9, 10, 11);
#elif VIC_LANES == 8
    v += __builtin_shufflevector(v, v, 4, 5, 6, 7, 0, 1, 2, 3);
#endif
    return (v[0] + v[2]) + (v[1] + v[3]);
}

#endif
