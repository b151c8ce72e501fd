/* What a residual image says of the noise level and of the prior. */
#ifndef VIC_DIFFUSION_RESIDUAL_MARKS_H
#define VIC_DIFFUSION_RESIDUAL_MARKS_H

#include "measure/problem.h"

/* A residual with this rms is not explained by the noise level. */
#define VIC_EXCESS 1.25

/* Nor is one with this peak. */
#define VIC_NOISE_PEAK 7.0

/* A mark holds steady if it changes by less than this share in a step. */
#define VIC_STEADY 0.1

/* In units of the noise level. */
typedef struct {
    double level;             /* the robust rms */
    double peak, peak_inside; /* the highest value: anywhere, and within the mask */
    double hole, hole_inside; /* the depth of the lowest */
} vic_residual_marks;

vic_residual_marks vic_mark_residual(const float *residual, const vic_problem *problem);

static inline vic_residual_marks vic_scale_marks(vic_residual_marks m, double factor) {
    return (vic_residual_marks){m.level * factor, m.peak * factor, m.peak_inside * factor,
                                m.hole * factor, m.hole_inside * factor};
}

/* Calibration errors are correlated, so they raise the image's noise above what the scatter of the
   visibilities implies. Left out of the noise level, they would come back as sources. This is the
   factor that the residual asks for. */
double vic_noise_excess(vic_residual_marks marks);

/* The factor that is asked for by errors that the model has absorbed, which leave the visibilities'
   own measure of the noise, `hidden`, above the residual's. */
double vic_absorbed_excess(vic_residual_marks marks, double hidden);

/* Whether its peak is too high for noise, and too one-sided for errors of calibration. */
bool vic_shows_emission(vic_residual_marks marks);

/* Whether a hole that a step has not filled is too deep to be an error of calibration. */
bool vic_shows_absorption(vic_residual_marks marks, vic_residual_marks before, double dirty_peak);

#endif
