/* An even sample of a large array, the same every time. */
#ifndef VIC_CALIBRATE_SAMPLING_H
#define VIC_CALIBRATE_SAMPLING_H

#include <stddef.h>

#include "base/random.h"

/* A number below `count` that looks random in `key`. */
static inline size_t vic_any_below(size_t count, size_t key) {
    return (vic_random_bits((vic_random_key){0}, key).v[0] * (uint64_t)count) >> 32;
}

/* An index in the i-th of `parts` equal parts of `count`, with parts <= count. It is jittered,
   since a fixed stride could keep to one baseline. */
static inline size_t vic_sample_index(size_t i, size_t parts, size_t count) {
    size_t first = i * count / parts, end = (i + 1) * count / parts;
    return first + vic_any_below(end - first, ~i);
}

#endif
