/* Vector helpers along a pixel's channels, for *.simd.c files. */
#ifndef VIC_DEVICE_CPU_CHANNELS_H
#define VIC_DEVICE_CPU_CHANNELS_H

#include "base/elementary.h"
#include "base/simd_vector.h"
#include "device/layers.h"

/* What normalises these channels. */
VIC_INLINE float normalising_factor(const float *values, int channels) {
    vic_floats squares = {0};
    for (int c = 0; c < channels; c += VIC_LANES)
        squares += vic_load(values + c) * vic_load(values + c);
    return 1 / sqrtf(vic_sum_lanes(squares) / (float)channels + VIC_NORM_EPSILON);
}

VIC_INLINE void apply_silu(float *values, int count) {
#pragma omp simd
    for (int i = 0; i < count; i++)
        values[i] = vic_silu(values[i]);
}

#endif
