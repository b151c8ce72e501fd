/* A scatter well above the thermal noise may be calibration errors, which should be left alone, or
   the sidelobes of a sky too crowded for any peak to stand out. A probe tells which. It cleans as
   if the noise were lower than it is, which hardly changes the scatter unless that is sidelobes. */
#ifndef VIC_CLEAN_PROBE_H
#define VIC_CLEAN_PROBE_H

#include "measure/problem.h"

typedef struct {
    double noise;              /* what the probe assumes, Jy/beam; 0 before the first */
    double scatter;            /* the residual's, when it began */
    double positive, negative; /* the model's flux of each sign then */
} vic_probe;

/* Called when nothing stands out from the noise that was assumed. Starts another probe, at a noise
   that the caller is to lower, or returns false if that would not help. */
bool vic_probe_again(vic_probe *probe, const vic_problem *problem, double scatter, double thermal,
                     bool has_found_sky);

#endif
