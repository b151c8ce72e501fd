/* The measurement equation as a direct sum, with no w-term. For a small image and some thousand
   visibilities it is many times quicker than gridding. */
#ifndef VIC_SELFCAL_FOURIER_SUM_H
#define VIC_SELFCAL_FOURIER_SUM_H

#include "base/memory.h"
#include "base/numbers.h"
#include "base/simd.h"

enum {
    VIC_SUM_SIDE_STEP = 16,
    VIC_SUM_MOST_SIDE = 128,
    VIC_SUM_BLOCK = 16, /* of visibilities */
};

/* The sum is separable, and the image is folded about its middle into four quarters, each even or
   odd in x and in y. That leaves one multiplication for each pixel and visibility. */
typedef struct {
    int side;
    size_t count, padded; /* visibilities, and that in whole blocks */
    /* [axis][cosine, sine][side / 2][padded] */
    float *fringes;
    vic_complex *shift; /* from the image's middle to its centre, which is half a pixel away */
} vic_fourier_sum;

/* For a square image of measure/geometry.h, whose side is a multiple of VIC_SUM_SIDE_STEP. `uv` is
   in turns per pixel. NULL if out of memory. */
vic_fourier_sum *vic_fourier_sum_create(int side, size_t count, const double (*uv)[2]);
void vic_fourier_sum_free(vic_fourier_sum *sum);
VIC_DEFINE_AUTO(vic_fourier_sum)

/* In floats. */
static inline size_t vic_fourier_sum_work(const vic_fourier_sum *sum) {
    return (size_t)sum->side * sum->side + (2 + 4) * sum->padded;
}

/* Many threads may share a sum, each with its own work space. */
typedef struct {
    void (*forward)(const vic_fourier_sum *sum, const float *image, vic_complex *values,
                    float *work);
    void (*adjoint)(const vic_fourier_sum *sum, const vic_complex *values, float *image,
                    float *work);
} vic_fourier_sum_loops;

VIC_SIMD_DECLARE(vic_fourier_sum_loops, vic_fourier_summer);

#endif
