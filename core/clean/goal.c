#include "clean/goal.h"

#include "base/statistics.h"
#include "clean/sidelobes.h"
#include "clean/tune.h"

/* How far above its floor a peak may be left. A threshold is met within 1%, as in tclean. */
#define THRESHOLD_TOLERANCE 1.01
#define TOLERANCE TUNE("NT", 1.15)
/* Single precision holds nothing further below the first peak. */
#define DYNAMIC_RANGE 1e7
/* The floor within the automatic mask, in standard deviations. */
#define DEEP_SIGMAS TUNE("DS", 0.8)
/* Bounds on a scale's noise over what natural weighting would give. Weighting moves it this far;
   at large scales, emission that is still to be cleaned would move it much further. */
#define LEAST_NOISE_RATIO TUNE("LN", 0.4)
#define MOST_NOISE_RATIO TUNE("MN", 1.3)
/* A scatter well above the thermal noise may be calibration errors, or the sidelobes of a sky too
   crowded for any peak to stand out. A probe tells which: it cleans as if the noise were lower by
   PROBE_STEP, which hardly changes the scatter unless that is sidelobes. */
#define EXCESS_TO_PROBE TUNE("EP", 1.25)
#define PROBE_STEP TUNE("PS", 0.7)
#define PROBE_SUCCESS TUNE("PU", 0.9)
/* With fewer independent values in the image, even a lone source may not stand out. */
#define FEW_VALUES 1000

/* The noise of a scale's view, for each Jy/beam of noise in the residual. */
static double noise_gain(const vic_scale *scale, double noise) {
    if (scale->size == 0)
        return 1;
    double natural = sqrtf(scale->response);
    double found = vic_robust_sigma(scale->view.values, vic_plane_size(&scale->view)) / noise;
    return fmin(fmax(found, LEAST_NOISE_RATIO * natural), MOST_NOISE_RATIO * natural);
}

static void find_level(vic_goal *goal, const vic_scales *scales) {
    goal->level = 0;
    for (int s = 0; s < scales->count; s++) {
        const vic_scale *scale = &scales->scales[s];
        bool strict = scale->size == 0 && goal->reason != VIC_STOP_NOISE;
        double tolerance = strict ? THRESHOLD_TOLERANCE : TOLERANCE;
        float peak = vic_scale_peak(scale);
        if (peak <= tolerance * goal->entry[s])
            peak = scale->extremes.chosen;
        if (peak > tolerance * goal->floor[s])
            goal->level = fmax(goal->level, peak * scale->weight);
    }
}

/* Every scale goes down to the significance that `threshold` has for a point. */
static void aim_at_threshold(vic_goal *goal, const vic_scales *scales, double threshold) {
    goal->final_level = threshold;
    for (int s = 0; s < scales->count; s++) {
        const vic_scale *scale = &scales->scales[s];
        goal->floor[s] = threshold * fmin(noise_gain(scale, goal->noise), sqrtf(scale->response));
    }
    find_level(goal, scales);
}

/* In standard deviations, what noise alone seldom exceeds anywhere in the image. */
static double significance(const vic_problem *problem, double size) {
    double width = hypot(vic_beam_pixels(problem), size);
    double patches = (double)vic_pixel_count(problem->geometry) / (width * width);
    return fmax(sqrt(2 * log(patches + 1)) + TUNE("SG", 0.3), 4);
}

static bool should_probe(const vic_goal *goal, const vic_problem *problem, double thermal) {
    if (goal->probe > 0)
        return goal->probe > thermal && goal->noise < PROBE_SUCCESS * goal->probed_noise;
    return goal->noise > EXCESS_TO_PROBE * thermal &&
           (goal->has_found_sky || vic_independent_values(problem) < FEW_VALUES);
}

/* Aims at what would stand out from noise of `bar` Jy/beam. */
static void aim_at_significance(vic_goal *goal, const vic_problem *problem,
                                const vic_scales *scales, double bar) {
    for (int s = 0; s < scales->count; s++) {
        const vic_scale *scale = &scales->scales[s];
        goal->floor[s] = significance(problem, scale->size) * bar * noise_gain(scale, goal->noise);
    }
    find_level(goal, scales);
}

/* From here on, the positions with components are cleaned into the noise, and others only if they
   come to stand out. The floors stay as they are now, as the residual's noise will be lowered. */
static void begin_deep_clean(vic_goal *goal, const vic_problem *problem, const vic_scales *scales) {
    goal->is_deep = true;
    double noise = fmax(goal->noise, goal->first_peak / DYNAMIC_RANGE);
    goal->final_level = DEEP_SIGMAS * noise;
    for (int s = 0; s < scales->count; s++) {
        const vic_scale *scale = &scales->scales[s];
        double sigma = noise * noise_gain(scale, goal->noise);
        goal->entry[s] = fmax(goal->floor[s], significance(problem, scale->size) * sigma);
        goal->floor[s] = fmin(DEEP_SIGMAS * sigma, goal->entry[s]);
    }
    find_level(goal, scales);
}

static void aim_at_noise(vic_goal *goal, const vic_problem *problem, const vic_scales *scales) {
    if (goal->is_deep) {
        find_level(goal, scales);
        return;
    }
    double precision = goal->first_peak / DYNAMIC_RANGE, thermal = fmax(problem->noise, precision);
    goal->final_level = DEEP_SIGMAS * thermal;
    aim_at_significance(goal, problem, scales,
                        goal->probe > 0 ? goal->probe : fmax(goal->noise, precision));
    if (goal->level == 0 && should_probe(goal, problem, thermal)) {
        goal->probed_noise = goal->noise;
        goal->probe = goal->probe > 0 ? fmin(goal->probe, goal->noise) : goal->noise;
        while (goal->level == 0 && goal->probe > thermal) {
            goal->probe = fmax(PROBE_STEP * goal->probe, thermal);
            aim_at_significance(goal, problem, scales, goal->probe);
        }
        DEBUG("probe %g noise %g\n", goal->probe / thermal, goal->noise / thermal);
    }
    goal->has_found_sky |= goal->level > 0;
    if (goal->level == 0)
        begin_deep_clean(goal, problem, scales);
}

void vic_goal_update(vic_goal *goal, const vic_problem *problem, const vic_clean_settings *settings,
                     const vic_scales *scales) {
    size_t pixels = vic_pixel_count(problem->geometry);
    if (goal->first_peak == 0)
        goal->first_peak = vic_peak(problem->residual, pixels);
    goal->noise = vic_robust_sigma(problem->residual, pixels);
    if (settings->threshold == 0 && settings->nsigma == 0) {
        goal->reason = VIC_STOP_NOISE;
        aim_at_noise(goal, problem, scales);
        return;
    }
    double statistical = settings->nsigma * fmax(goal->noise, goal->first_peak / DYNAMIC_RANGE);
    goal->reason = settings->threshold > statistical || settings->nsigma == 0 ? VIC_STOP_THRESHOLD
                                                                              : VIC_STOP_NSIGMA;
    aim_at_threshold(goal, scales, fmax(settings->threshold, statistical));
}
