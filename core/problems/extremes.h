/* The rare problems at the edges of what users bring. */
#ifndef VIC_PROBLEMS_EXTREMES_H
#define VIC_PROBLEMS_EXTREMES_H

#include "simulate/random_shapes.h"

/* A number that is 0 is left as usual. */
typedef struct {
    bool is_crowded;        /* with up to one point source in 8 pixels */
    double core;            /* a point this many times the sky's peak, under sparse coverage */
    double peak;            /* of the dirty image, over its noise */
    double pixels_a_fringe; /* the finest */
} vic_extreme;

/* One problem in five is extreme in one way. */
vic_extreme vic_draw_extreme(vic_dice *dice);

/* Adds its sources to a sky with a peak of 1, which stays so. */
void vic_paint_extreme(vic_painter *painter, vic_extreme extreme, float *sky);

#endif
