/* A minor cycle: it finds components for the residual as it stands, and changes nothing else. */
#ifndef VIC_CLEAN_CYCLE_H
#define VIC_CLEAN_CYCLE_H

#include "clean/scales.h"

typedef struct {
    /* For each scale, in the units of its view: */
    float floor[VIC_MAX_SCALES]; /* the cycle ends when no peak is above this */
    float entry[VIC_MAX_SCALES]; /* what a position needs at the start to take a first component */
    float gain;
    long most_iterations;
    double progress; /* the fraction of the whole run that is done */

    float *step;     /* Jy/pixel, 0 on entry: receives the components */
    long iterations; /* how many were found */
} vic_cycle;

/* A cycle also ends once its peak has grown by this factor, which takes an unsound PSF. */
#define VIC_RUNAWAY_GROWTH 2

static inline vic_status vic_cycle_report(const vic_problem *problem, const vic_cycle *cycle,
                                          vic_error *error) {
    return vic_advance(problem->progress, "cleaning", cycle->progress, error);
}

#endif
