/* One level of a wavelet transform, a pair of rows at a time. */
#ifndef VIC_DEVICE_CPU_WAVELET_H
#define VIC_DEVICE_CPU_WAVELET_H

#include <stdbool.h>
#include <stddef.h>

#include "base/simd.h"
#include "wavelet/dictionary.h"

typedef struct {
    int nx, ny; /* of the block that is split */
    const float *taps;
    float scale;
    float *block;   /* in rows of nx */
    float *coarse;  /* its low quarter */
    float *details; /* the plane of coefficients, which holds the other three */
    size_t coarse_stride, detail_stride;
    bool adds; /* synthesis adds to the block */
} vic_wavelet_level;

/* Pair k is rows 2 k and 2 k + 1 of the block; if ny is odd, the last has one row. */
typedef void vic_wavelet_pass(const vic_wavelet_level *level, int pair);

typedef struct {
    vic_wavelet_pass *split[VIC_MAX_BASES], *merge[VIC_MAX_BASES]; /* by order */
    /* The sum of `count` rows that lie `apart`, in their order. */
    void (*add_up)(const float *rows, size_t apart, int count, int nx, float *sum);
} vic_wavelet_kernels;

VIC_SIMD_DECLARE(vic_wavelet_kernels, vic_wavelet_kernels);

#endif
