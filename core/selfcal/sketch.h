/* Operations on the small, square, positive images of the search. Lengths are in pixels. */
#ifndef VIC_SELFCAL_SKETCH_H
#define VIC_SELFCAL_SKETCH_H

#include "base/geometry.h"

typedef struct {
    double x, y; /* from the centre, which is pixel side / 2 */
} vic_offset;

/* In place; each pass adds half a square pixel to the variance along each axis. */
void vic_blur_sketch(int side, float *image, int passes);

/* The centroid of the squared pixels, which are first capped at `cap` times the peak. */
vic_offset vic_sketch_centre(int side, const float *image, double cap);

/* The greatest correlation coefficient over shifts of whole pixels. */
double vic_sketch_correlation(int side, const float *first, const float *second);

/* Fills `image`, in Jy/pixel on `geometry`, from the square root of a sketch whose pixels are
   `cell` radians wide and hold `flux` Jy at a root of 1. `centre` comes to the image's centre. */
void vic_resample_sketch(int side, const float *root, double cell, double flux, vic_offset centre,
                         vic_geometry geometry, float *image);

#endif
