/* A minor cycle: it finds components for the residual as it stands, and puts their positions on
 * trial. */
#ifndef VIC_CLEAN_CYCLE_H
#define VIC_CLEAN_CYCLE_H

#include "clean/scales.h"

typedef struct {
    /* For each scale, in the units of its view: */
    float floor[VIC_MAX_SCALES]; /* the cycle ends when no peak is above this */
    float entry[VIC_MAX_SCALES]; /* what a position needs at the start to take a first component */
    float highest_floor;         /* as a level: in Jy/beam of a point source */
    float gain;
    long most_iterations;
    double progress; /* the fraction of the whole run that is done */

    float *step;     /* Jy/pixel, 0 on entry: receives the components */
    long iterations; /* how many were found */
    float reached;   /* the level that it believes it has cleaned to; infinite on entry */
} vic_cycle;

/* Whether to go on with a component at `level`. A peak that grows means that the errors of the PSF
   have taken over. */
static inline bool vic_cycle_admits(vic_cycle *cycle, float level) {
    cycle->reached = fminf(cycle->reached, fmaxf(level, cycle->highest_floor));
    return level <= 1.5F * cycle->reached;
}

#define VIC_CLEAN_STAGE "cleaning"

static inline vic_status vic_cycle_report(const vic_problem *problem, const vic_cycle *cycle,
                                          vic_error *error) {
    return vic_advance(problem->progress, VIC_CLEAN_STAGE, cycle->progress, error);
}

#endif
