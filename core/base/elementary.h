/* Elementary functions without branches or calls, so that loops over them vectorise on every
   instruction set. Errors are a few parts in 1e7. */
#ifndef VIC_BASE_ELEMENTARY_H
#define VIC_BASE_ELEMENTARY_H

#include <stdint.h>

#include "base/numbers.h"

typedef union {
    float value;
    uint32_t bits;
} vic_float_bits;

/* Saturates beyond |x| = 80. */
VIC_ELEMENTARY float vic_exp(float x) {
    const float rounder = 0x1.8p23f; /* adding it leaves the nearest integer in the low bits */
    x = x < -80.0f ? -80.0f : x;
    x = x > 80.0f ? 80.0f : x;
    vic_float_bits doublings = {x * (float)M_LOG2E + rounder};
    float whole = doublings.value - rounder;
    float r = x - whole * 0x1.63p-1f - whole * (float)(M_LN2 - 0x1.63p-1);
    float high = 1 / 6.0f + r * (1 / 24.0f + r * (1 / 120.0f + r * (1 / 720.0f)));
    vic_float_bits result = {1 + r * (1 + r * (0.5f + r * high))};
    result.bits += doublings.bits << 23;
    return result.value;
}

/* For x above 0. */
VIC_ELEMENTARY float vic_log(float x) {
    vic_float_bits mantissa = {x}, lowest = {(float)M_SQRT1_2};
    int32_t exponent = (int32_t)(mantissa.bits - lowest.bits) >> 23;
    mantissa.bits -= (uint32_t)exponent << 23;
    float s = (mantissa.value - 1) / (mantissa.value + 1), s2 = s * s;
    float series = 2 + s2 * (2 / 3.0f + s2 * (2 / 5.0f + s2 * (2 / 7.0f + s2 * (2 / 9.0f))));
    return (float)exponent * (float)M_LN2 + s * series;
}

/* Near 0 the errors of these three are absolute. */
VIC_ELEMENTARY float vic_asinh(float x) {
    float size = fabsf(x);
    size = size > 1e18f ? 1e18f : size;
    return copysignf(vic_log(size + sqrtf(size * size + 1)), x);
}

VIC_ELEMENTARY float vic_sinh(float x) {
    float e = vic_exp(x);
    return 0.5f * (e - 1 / e);
}

VIC_ELEMENTARY float vic_tanh(float x) {
    float e = vic_exp(2 * x);
    return (e - 1) / (e + 1);
}

VIC_ELEMENTARY float vic_silu(float x) {
    return x / (1 + vic_exp(-x));
}

#endif
