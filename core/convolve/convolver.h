/* Linear (not circular) convolution of an image by a fixed kernel, such as the double-size PSF. */
#ifndef VIC_CONVOLVE_CONVOLVER_H
#define VIC_CONVOLVE_CONVOLVER_H

#include "base/error.h"
#include "base/memory.h"
#include "base/numbers.h"

/* A kernel with its origin at (nx / 2, ny / 2), equal to itself turned by 180 degrees. */
typedef struct {
    const float *values;
    int nx, ny;
} vic_kernel;

/* The longest lag that both the image and the kernel have, in both directions. */
static inline int vic_kernel_reach(int image_side, int kernel_side) {
    return VIC_MIN(image_side - 1, (kernel_side - 1) / 2);
}

typedef struct vic_convolver vic_convolver;

/* For images of nx x ny pixels. The kernel may be of any size and is not kept; only the lags that
   such an image has are read, and a small kernel makes for a smaller transform. */
vic_status vic_convolver_create(int nx, int ny, vic_kernel kernel, vic_convolver **convolver,
                                vic_error *error);
void vic_convolver_free(vic_convolver *convolver);
VIC_DEFINE_AUTO(vic_convolver)

/* Threaded, with the same result on any number of threads. `out` may be `in`. */
void vic_convolve(vic_convolver *convolver, const float *in, float *out);

/* A transfer is a kernel's transform, and lets one convolver serve many kernels of the size of its
   own. None of these allocates. */
size_t vic_transfer_floats(const vic_convolver *convolver);
void vic_transform_kernel(vic_convolver *convolver, vic_kernel kernel, float *transfer);
/* A NULL transfer stands for the convolver's own. */
void vic_convolve_by(vic_convolver *convolver, float *transfer, const float *in, float *out);

#endif
