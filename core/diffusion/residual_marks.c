#include "diffusion/residual_marks.h"

#include "base/statistics.h"

/* A fit takes up part of the noise, so the noise is this much above the residual. */
#define NOISE_PER_RESIDUAL 1.3

/* Calibration errors have heavy tails, and their peaks must not pass for sources: the deepest hole
   in the residual counts as this many sigma, up to MOST_FOR_TAILS times its usual level. */
#define DEEPEST_HOLE 4.0
#define MOST_FOR_TAILS 3.0

/* A peak over the deepest hole. */
#define ONE_SIDED 1.35

/* Times the residual's rms. A shallower hole's sidelobes do little harm. */
#define ABSORPTION 16.0
/* Times its peak. What is left of a bright source has both signs. */
#define LOPSIDED 4.0
/* Times the dirty image's peak. A point between pixels leaves holes up to this deep. */
#define LEAST_DEPTH 3e-3

vic_residual_marks vic_mark_residual(const float *residual, const vic_problem *problem) {
    const uint8_t *mask = problem->mask, *observed = problem->observed;
    size_t pixels = vic_pixel_count(problem->geometry);
    float lowest = 0, lowest_inside = 0, highest = 0, highest_inside = 0;
#pragma omp parallel for reduction(min                      \
                                   : lowest, lowest_inside) \
    reduction(max                                           \
              : highest, highest_inside) if (pixels > 1 << 16)
    for (size_t i = 0; i < pixels; i++) {
        float value = !observed || observed[i] ? residual[i] : 0;
        lowest = VIC_MIN(lowest, value);
        highest = VIC_MAX(highest, value);
        float inside = !mask || mask[i] ? value : 0;
        lowest_inside = VIC_MIN(lowest_inside, inside);
        highest_inside = VIC_MAX(highest_inside, inside);
    }
    return (vic_residual_marks){vic_robust_sigma_within(residual, observed, pixels), highest,
                                highest_inside, -lowest, -lowest_inside};
}

double vic_absorbed_excess(vic_residual_marks marks, double hidden) {
    return hidden > VIC_EXCESS * fmax(marks.level, 1) ? NOISE_PER_RESIDUAL * hidden : 1;
}

double vic_noise_excess(vic_residual_marks marks) {
    if (marks.level < VIC_EXCESS)
        return 1;
    return VIC_CLAMP(marks.hole / DEEPEST_HOLE, NOISE_PER_RESIDUAL * marks.level,
                     MOST_FOR_TAILS * marks.level);
}

bool vic_shows_emission(vic_residual_marks marks) {
    return marks.peak_inside > fmax(VIC_NOISE_PEAK, ONE_SIDED * marks.hole);
}

bool vic_shows_absorption(vic_residual_marks marks, vic_residual_marks before, double dirty_peak) {
    return marks.hole_inside > ABSORPTION * fmax(marks.level, 1) &&
           marks.hole_inside > LOPSIDED * marks.peak &&
           marks.hole_inside > LEAST_DEPTH * dirty_peak &&
           marks.hole_inside > (1 - 2 * VIC_STEADY) * before.hole_inside;
}
