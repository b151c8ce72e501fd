/* Reading a FITS image as a sky to observe. */
#ifndef VIC_FITS_IO_IMAGE_SKY_H
#define VIC_FITS_IO_IMAGE_SKY_H

#include "base/geometry.h"
#include "base/progress.h"
#include "visibility/source.h"

typedef struct {
    vic_geometry geometry; /* the cells are 0 if the file does not give them */
    float *pixels;         /* Jy/pixel, finite, in the order of geometry.h */
    bool has_centre;       /* if not, only the name of `field` is set */
    vic_field field;       /* J2000, at pixel (nx / 2, ny / 2); the name may be empty */
    double frequency;      /* Hz; 0 if the file does not give it */
} vic_fits_sky;

/* Reads the file's first image. `plane` counts from 0 through all the axes after the second. What
   had to be converted or assumed is told to `progress`. */
vic_status vic_read_fits_sky(const char *path, long plane, const vic_progress *progress,
                             vic_fits_sky **result, vic_error *error);
void vic_fits_sky_free(vic_fits_sky *sky);
VIC_DEFINE_AUTO(vic_fits_sky)

#endif
