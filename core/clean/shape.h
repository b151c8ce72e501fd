/* The components of multi-scale CLEAN, as tclean shapes them: a paraboloid that reaches 0 at a
   radius of `size` pixels, times a prolate spheroidal function. */
#ifndef VIC_CLEAN_SHAPE_H
#define VIC_CLEAN_SHAPE_H

#include "clean/plane.h"

/* Allocates a square of sum 1. A size up to 1 gives a single pixel. */
vic_status vic_make_shape(double size, vic_plane *shape, vic_error *error);

#endif
