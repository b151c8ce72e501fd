/* A formula says what a vector operation does to element i. Every backend compiles the same
   ones. The names at the top of a formula are its operands, constants and scalars, in order. */
#ifndef VIC_DEVICE_FORMULA_H
#define VIC_DEVICE_FORMULA_H

#include "base/elementary.h"
#include "device/pointwise.h"

/* One item's side of a vic_map. */
typedef struct {
    size_t count;
    float *v[VIC_MAX_OPERANDS];
    float c[VIC_MAX_CONSTANTS];
    float s[VIC_MAX_SCALARS];
    vic_random_key key;
} vic_item;

/* An element's share of the sum, and its candidate for the largest value, at least 0. */
typedef struct {
    float term, size;
} vic_terms;

#define VIC_FORMULA(name) VIC_ELEMENTARY vic_terms vic_formula_##name(const vic_item *a, size_t i)
#define VIC_NO_TERMS ((vic_terms){0, 0})

/* Below this a denominator has vanished, and its quotient is of no consequence. */
#define VIC_TINY 1e-20f

VIC_ELEMENTARY float vic_silu_slope(float x) {
    float sigmoid = 1 / (1 + vic_exp(-x));
    return sigmoid * (1 + x * (1 - sigmoid));
}

#endif
