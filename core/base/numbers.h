/* Constants and small arithmetic. Everything inside viclean is in radians, hertz, metres, seconds
   and janskys. */
#ifndef VIC_BASE_NUMBERS_H
#define VIC_BASE_NUMBERS_H

#include <math.h>

#define VIC_LIGHT_SPEED 299792458.0
#define VIC_DEGREE (M_PI / 180)
#define VIC_ARCSEC (VIC_DEGREE / 3600)
#define VIC_DAY 86400.0
#define VIC_FWHM_PER_SIGMA 2.3548200450309493

/* Marks a small function that hot loops call, on the CPU and in the GPU's kernels. */
#ifdef __CUDACC__
#define VIC_ELEMENTARY static __host__ __device__ __forceinline__
#else
#define VIC_ELEMENTARY static inline __attribute__((always_inline))
#endif

#define VIC_MIN(a, b) ((a) < (b) ? (a) : (b))
#define VIC_MAX(a, b) ((a) > (b) ? (a) : (b))
#define VIC_CLAMP(x, low, high) VIC_MIN(VIC_MAX(x, low), high)
#define VIC_CEIL_DIV(a, b) (((a) + (b)-1) / (b))
#define VIC_ROUND_UP(a, b) (VIC_CEIL_DIV(a, b) * (b))
#define VIC_COUNT(array) (sizeof(array) / sizeof *(array))

/* Laid out like C's float complex and C++'s std::complex<float>, and usable from both. */
typedef struct {
    float re, im;
} vic_complex;

#endif
