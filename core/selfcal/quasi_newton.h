/* Minimisation of a smooth function by limited-memory BFGS (Nocedal 1980). */
#ifndef VIC_SELFCAL_QUASI_NEWTON_H
#define VIC_SELFCAL_QUASI_NEWTON_H

#include <stddef.h>

#include "base/simd.h"

enum {
    VIC_NEWTON_MEMORY = 6,
    VIC_NEWTON_VECTORS = 2 * VIC_NEWTON_MEMORY + 3, /* of work space */
    VIC_NEWTON_BLOCK = 64,
};

typedef struct {
    size_t size; /* a multiple of VIC_NEWTON_BLOCK */
    double (*evaluate)(void *context, const float *x, float *gradient);
    void *context;
    float *work;
} vic_objective;

typedef struct {
    /* Moves `x`, whose length is about 1, until ten steps together gain less than `tolerance`.
       Returns the value there, which is also the last one evaluated. */
    double (*minimise)(const vic_objective *objective, float *x, int most_steps, double tolerance);
} vic_quasi_newton_loops;

VIC_SIMD_DECLARE(vic_quasi_newton_loops, vic_quasi_newton);

#endif
