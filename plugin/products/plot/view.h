/* Choosing how to show an image: which part, and with what stretch. */
#ifndef VIC_PLOT_VIEW_H
#define VIC_PLOT_VIEW_H

#include "measure/beam.h"
#include "plugin/products/plot/colours.h"

/* Part of an image, in its pixels. */
typedef struct {
    int x, y, nx, ny;
} vic_window;

/* Around everything that stands clearly above `noise`, if that is a small part of the image;
   otherwise all of it. */
vic_window vic_choose_window(const float *pixels, vic_geometry geometry, vic_beam beam,
                             double noise);

/* Softened by how evenly bright the emission above `noise` is: nearly linear for a ring, and nearly
   logarithmic for a bright core with a faint jet. */
vic_stretch vic_choose_stretch(const float *pixels, vic_geometry geometry, vic_window window,
                               double noise);

#endif
