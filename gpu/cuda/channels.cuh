/* Work on all the channels of a pixel together. */
#ifndef VIC_GPU_CUDA_CHANNELS_CUH
#define VIC_GPU_CUDA_CHANNELS_CUH

#include "gpu/cuda/sums.cuh"

#include "device/formula.h"

static __device__ inline float normalising_factor(float squares, int channels) {
    return 1 / sqrtf(squares / float(channels) + VIC_NORM_EPSILON);
}

static __device__ inline float modulated(float normal, const float *modulation, int channel,
                                         int channels) {
    return normal * (1 + modulation[channel]) + modulation[channels + channel];
}

/* Gives each pixel to a whole warp, whose lanes call body(item, pixel, lane, normalising factor).
 */
template <typename Body> void for_each_pixel(vic_card *card, int batch, vic_tensor in, Body body) {
    int channels = in.shape.channels;
    for_each(card, batch, size_t(in.shape.nx) * in.shape.ny, WARP,
             [=] __device__(int item, int pixel, int lane) {
                 const float *values = floats(in.values, item) + size_t(pixel) * channels;
                 float squares = 0;
                 for (int c = lane; c < channels; c += WARP)
                     squares += values[c] * values[c];
                 body(item, size_t(pixel), lane,
                      normalising_factor(across_warp(squares), channels));
             });
}

#endif
