/* The restoring beam: an elliptical Gaussian of peak 1. */
#ifndef VIC_MEASURE_BEAM_H
#define VIC_MEASURE_BEAM_H

#include "base/error.h"
#include "base/geometry.h"

typedef struct {
    double major, minor; /* full widths at half maximum, radians */
    double angle;        /* of the major axis, from north through east, radians in (-pi/2, pi/2] */
} vic_beam;

/* Fits the main lobe of `psf`, which lies on `geometry` with a peak of 1 at its centre. Always
   gives a beam: an axis that the data do not resolve is as long as the PSF's grid allows. If the
   whole PSF stands on a plateau, the lobe is measured from that. */
vic_beam vic_fit_beam(const float *psf, vic_geometry geometry);

/* The beam's integral, in pixels. */
double vic_beam_area(vic_beam beam, vic_geometry geometry);

/* Takes an image in Jy/pixel to Jy/beam. `out` may be `in`. */
vic_status vic_convolve_with_beam(vic_beam beam, vic_geometry geometry, const float *in, float *out,
                                  vic_error *error);

#endif
