/* The plans and work space of a padded two-dimensional transform. Private to this folder. */
#ifndef VIC_CONVOLVE_TRANSFORM_H
#define VIC_CONVOLVE_TRANSFORM_H

#include <omp.h>

#include "convolve/convolver.h"
#include "convolve/convolver_passes.h"

struct vic_convolver {
    vic_convolution shape;
    const vic_convolver_passes *passes;
    int threads;
    vic_complex *scratch;
    float *kernel_rows; /* a block of rows for each thread */
};

static inline vic_complex *own_scratch(const vic_convolver *convolver) {
    return convolver->scratch +
           (size_t)omp_get_thread_num() * VIC_SCRATCH_LINES * convolver->shape.line_stride;
}

/* A convolver without its kernel, whose transform is at least this long. NULL if out of memory. */
vic_convolver *vic_transform_create(int nx, int ny, int least_length_x, int least_length_y);

/* The first pass over an image. Every thread of a parallel region calls it. */
void vic_transform_rows(const vic_convolver *convolver, const float *image);

#endif
