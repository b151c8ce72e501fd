/* The loops of statistics.c, each over one piece of an array. */
#ifndef VIC_BASE_REDUCTIONS_H
#define VIC_BASE_REDUCTIONS_H

#include <stddef.h>

#include "base/simd.h"

typedef double vic_reduction(const float *values, size_t count);

typedef struct {
    void (*multiply)(float *values, size_t count, double factor);
    vic_reduction *sum, *sum_of_squares;
    vic_reduction *peak; /* as vic_peak */
} vic_reduction_loops;

VIC_SIMD_DECLARE(vic_reduction_loops, vic_reductions);

#endif
