/* What a residual image says of the noise level and of the prior. */
#ifndef VIC_DIFFUSION_RESIDUAL_MARKS_H
#define VIC_DIFFUSION_RESIDUAL_MARKS_H

#include <stdbool.h>

/* A residual with this rms is not explained by the noise level. */
#define VIC_EXCESS 1.25

/* A mark holds steady if it changes by less than this share in a step. */
#define VIC_STEADY 0.1

/* In units of the noise level. */
typedef struct {
    double level;             /* the robust rms */
    double peak;              /* the highest value */
    double hole, hole_inside; /* the depth of the lowest value: anywhere, and within the mask */
} vic_residual_marks;

/* Calibration errors are correlated, so they raise the image's noise above what the scatter of the
   visibilities implies. Left out of the noise level, they would come back as sources. This is the
   factor that the residual asks for. */
double vic_noise_excess(vic_residual_marks marks);

/* Whether a hole that a step has not filled is too deep to be an error of calibration. */
bool vic_shows_absorption(vic_residual_marks marks, vic_residual_marks before, double dirty_peak);

#endif
