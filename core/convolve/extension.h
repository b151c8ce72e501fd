/* The lags that a PSF lacks. Other imagers make theirs no larger than the image, and convolution by
   a PSF that is cut short has negative eigenvalues, along which a solver runs away. */
#ifndef VIC_CONVOLVE_EXTENSION_H
#define VIC_CONVOLVE_EXTENSION_H

#include "convolve/convolver.h"

/* Of a kernel, only the lags up to `reach_x` and `reach_y` are known. Each function fills `out`,
   which has the kernel's shape. */
typedef struct {
    vic_kernel kernel;
    int reach_x, reach_y;
} vic_cut_kernel;

/* A kernel whose transform is nowhere negative, and which is near the known lags. */
vic_status vic_extend_kernel(vic_cut_kernel cut, float *out, vic_error *error);

/* What the unknown lags might be like, in size and texture: the outer known ones, mirrored to and
   fro. The known lags are 0. */
void vic_imitate_missing_lags(vic_cut_kernel cut, float *out);

#endif
