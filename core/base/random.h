/* Counter-based random numbers (Philox): a value depends only on its key and its element, never on
   the order of calls or on the thread count. */
#ifndef VIC_BASE_RANDOM_H
#define VIC_BASE_RANDOM_H

#include <Random123/philox.h>
#include <stdint.h>

#include "base/numbers.h"

typedef struct {
    uint64_t seed;
    uint32_t chain, step;
} vic_random_key;

VIC_ELEMENTARY philox4x32_ctr_t vic_random_bits(vic_random_key key, uint64_t element) {
    philox4x32_ctr_t counter = {
        {(uint32_t)element, (uint32_t)(element >> 32), key.chain, key.step}};
    philox4x32_key_t seed = {{(uint32_t)key.seed, (uint32_t)(key.seed >> 32)}};
    return philox4x32(counter, seed);
}

VIC_ELEMENTARY double vic_open_unit(uint32_t bits) {
    return (bits + 0.5) * 0x1p-32;
}

/* Uniform on the open interval (0, 1). */
VIC_ELEMENTARY double vic_random_uniform(vic_random_key key, uint64_t element) {
    return vic_open_unit(vic_random_bits(key, element).v[2]);
}

/* Two independent standard normal values. */
VIC_ELEMENTARY vic_complex vic_random_normal(vic_random_key key, uint64_t element) {
    philox4x32_ctr_t bits = vic_random_bits(key, element);
    float radius = sqrtf(-2 * logf((float)vic_open_unit(bits.v[0])));
    float angle = (float)(2 * M_PI * vic_open_unit(bits.v[1]));
    return (vic_complex){radius * cosf(angle), radius * sinf(angle)};
}

#endif
