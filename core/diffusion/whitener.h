/* A way to draw noise like the dirty image's, from the PSF alone. */
#ifndef VIC_DIFFUSION_WHITENER_H
#define VIC_DIFFUSION_WHITENER_H

#include "device/device.h"

/* Convolves by G, about the inverse square root of H, for a `psf` of twice the image's size. H G
   turns white noise into noise of a covariance about proportional to H. Unlike noise made with the
   root of the PSF's transform, that has nothing in the modes which were never measured, where a
   solve would amplify it. NULL if out of memory. */
vic_device_convolver *vic_make_whitener(vic_device *device, vic_kernel psf);

#endif
