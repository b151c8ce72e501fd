/* Random skies: one or two sources, points, and now and then negative parts or a background. */
#ifndef VIC_SIMULATE_RANDOM_SKY_H
#define VIC_SIMULATE_RANDOM_SKY_H

#include "simulate/random_shapes.h"

/* All zeros give made-up skies of every kind. */
typedef struct {
    bool never_negative;
    /* This fraction of the sources comes from `paint_picture`, which overwrites `image`. It returns
       true for a picture that fills the field, to which nothing is then added. */
    double picture_fraction;
    bool (*paint_picture)(const void *context, vic_dice *dice, float *image);
    const void *context;
} vic_sky_mixture;

typedef struct {
    bool is_signed; /* meant to have negative parts */
    bool is_filled; /* has a level across the whole field */
} vic_sky_traits;

/* Overwrites `image`, in no particular unit. */
vic_sky_traits vic_paint_random_sky(vic_painter *painter, const vic_sky_mixture *mixture,
                                    float *image);

#endif
