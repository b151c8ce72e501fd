/* Run-time choice of instruction set.

   A file named *.simd.c is compiled once for each set. It is written on simd_vector.h and defines
   one table of functions, `const T VIC_SIMD_NAME(name) = {...}`. Its header declares the variants
   with VIC_SIMD_DECLARE(T, name), and callers take `VIC_SIMD_PICK(name)`, a `const T *`. */
#ifndef VIC_BASE_SIMD_H
#define VIC_BASE_SIMD_H

typedef enum {
    VIC_SIMD_LEVEL_BASE, /* 128 bits: SSE2 on x86-64, NEON on AArch64 */
    VIC_SIMD_LEVEL_AVX2,
    VIC_SIMD_LEVEL_AVX512,
} vic_simd_level;

/* The widest set that the processor has, or a narrower one that the environment variable
   VICLEAN_SIMD names (base, avx2). Objects keep the tables that they picked when made. */
vic_simd_level vic_simd(void);
const char *vic_simd_name(vic_simd_level level);

#ifdef __x86_64__
#define VIC_SIMD_DECLARE(type, name) extern const type name##_base, name##_avx2, name##_avx512
#define VIC_SIMD_PICK(name)                               \
    (vic_simd() == VIC_SIMD_LEVEL_AVX512 ? &name##_avx512 \
     : vic_simd() == VIC_SIMD_LEVEL_AVX2 ? &name##_avx2   \
                                         : &name##_base)
#else
#define VIC_SIMD_DECLARE(type, name) extern const type name##_base
#define VIC_SIMD_PICK(name) (&name##_base)
#endif

#endif
