/* Moving an image from one grid on the sky to another. */
#ifndef VIC_FITS_IO_IMAGE_REGRID_H
#define VIC_FITS_IO_IMAGE_REGRID_H

#include "fits_io/image_header.h"
#include "fits_io/image_wcs.h"

typedef struct {
    vic_wcs *wcs; /* on the sky */
    int nx, ny;
    float *pixels;
} vic_sky_grid;

/* Fills the pixels of `to`, with 0 where `from` does not reach. */
vic_status vic_regrid(const vic_sky_grid *from, vic_regridding how, const vic_sky_grid *to,
                      vic_error *error);

/* Bilinear, with zeros around the image. */
double vic_interpolate(const float *pixels, int nx, int ny, double x, double y);

#endif
