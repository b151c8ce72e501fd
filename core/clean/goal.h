/* How deep to clean: to the user's threshold, or to the noise. */
#ifndef VIC_CLEAN_GOAL_H
#define VIC_CLEAN_GOAL_H

#include "clean/cycle.h"
#include "clean/probe.h"

/* Levels are in Jy/beam of a point source: a scale's view times its weight. */
typedef struct {
    float floor[VIC_MAX_SCALES], entry[VIC_MAX_SCALES]; /* as a last cycle would have them */
    double level;       /* the highest peak that is still above its floor; 0 once the goal is met */
    double final_level; /* about the level at which it will be */
    vic_stop_reason reason; /* for stopping, once the goal is met */
    double noise;           /* of the residual, Jy/beam */

    double doubt; /* set by the caller: an error of the residual that CLEAN must not fit, Jy/beam */

    /* Kept from one update to the next: */
    double first_peak;
    vic_probe probe;
    bool has_found_sky;
    bool is_deep;      /* cleaning within the automatic mask has begun */
    double deep_limit; /* and ends at this many components */
} vic_goal;

static inline bool vic_cleans_to_noise(const vic_clean_settings *settings) {
    return settings->threshold == 0 && settings->nsigma == 0;
}

/* After the mask has grown: a depth that was chosen by a higher noise is chosen again. */
void vic_goal_reconsider(vic_goal *goal);

/* Sets the goal for the present views. `goal` starts as zeros. */
void vic_goal_update(vic_goal *goal, const vic_problem *problem, const vic_clean_settings *settings,
                     const vic_scales *scales, long iterations);

#endif
