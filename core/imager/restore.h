/* From a model and its residual to the images that astronomers look at. */
#ifndef VIC_IMAGER_RESTORE_H
#define VIC_IMAGER_RESTORE_H

#include "imager/imager.h"

/* Fills `image`, and with several terms `alpha` and `alpha_error`, from `terms` planes of `model`
   and `residual`, with `weight_sums`, `beam` and `residual_rms`. */
vic_status vic_restore(vic_images *images, int terms, vic_error *error);

/* Fills `corrected` from `image` and `primary_beam`. */
vic_status vic_correct_primary_beam(vic_images *images, double pblimit, vic_error *error);

/* The volume of `beam` over that of the PSF out to its first null, taken in ellipses like the
   beam's. Residuals are in units of the PSF, and this factor puts them in those of the beam. */
double vic_jvm_factor(const float *psf, vic_geometry geometry, vic_beam beam);

#endif
