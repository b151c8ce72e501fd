#include "base/reductions.h"

#include <string.h>

#include "base/numbers.h"
#include "base/simd_vector.h"

/* Sums are kept apart in this many lanes, with any instruction set. */
enum {
    LANES = 16
};

static void multiply(float *values, size_t count, double factor) {
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(values[i] * factor);
}

VIC_INLINE double add_up(const float *values, size_t count, int power) {
    double lanes[LANES] = {0}, total = 0;
    size_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        VIC_UNROLL
        for (int k = 0; k < LANES; k++)
            lanes[k] += (double)values[i + k] * (power == 2 ? values[i + k] : 1);
    }
    for (; i < count; i++)
        total += (double)values[i] * (power == 2 ? values[i] : 1);
    for (int k = 0; k < LANES; k++)
        total += lanes[k];
    return total;
}

static double sum(const float *values, size_t count) {
    return add_up(values, count, 1);
}

static double sum_of_squares(const float *values, size_t count) {
    return add_up(values, count, 2);
}

/* Without their signs, floats are in the order of their bits, and what is not finite comes last. */
static double peak(const float *values, size_t count) {
    int32_t most = 0;
    for (size_t i = 0; i < count; i++) {
        int32_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        most = VIC_MAX(bits & INT32_MAX, most);
    }
    float size;
    memcpy(&size, &most, sizeof size);
    return isfinite(size) ? size : NAN;
}

const vic_reduction_loops VIC_SIMD_NAME(vic_reductions) = {multiply, sum, sum_of_squares, peak};
