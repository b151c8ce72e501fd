#include "diffusion/residual_marks.h"

#include "base/numbers.h"

/* A fit takes up part of the noise, so the noise is this much above the residual. */
#define NOISE_PER_RESIDUAL 1.3

/* Calibration errors have heavy tails, and their peaks must not pass for sources: the deepest hole
   in the residual counts as this many sigma, up to MOST_FOR_TAILS times its usual level. */
#define DEEPEST_HOLE 4.0
#define MOST_FOR_TAILS 3.0

/* Times the residual's rms. A shallower hole's sidelobes do little harm. */
#define ABSORPTION 16.0
/* Times its peak. What is left of a bright source has both signs. */
#define LOPSIDED 4.0
/* Times the dirty image's peak. A point between pixels leaves holes up to this deep. */
#define LEAST_DEPTH 3e-3

double vic_noise_excess(vic_residual_marks marks) {
    if (marks.level < VIC_EXCESS)
        return 1;
    return VIC_CLAMP(marks.hole / DEEPEST_HOLE, NOISE_PER_RESIDUAL * marks.level,
                     MOST_FOR_TAILS * marks.level);
}

bool vic_shows_absorption(vic_residual_marks marks, vic_residual_marks before, double dirty_peak) {
    return marks.hole_inside > ABSORPTION * fmax(marks.level, 1) &&
           marks.hole_inside > LOPSIDED * marks.peak &&
           marks.hole_inside > LEAST_DEPTH * dirty_peak &&
           marks.hole_inside > (1 - 2 * VIC_STEADY) * before.hole_inside;
}
