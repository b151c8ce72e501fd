#include "clean/goal.h"

#include "base/statistics.h"
#include "clean/tune.h"

/* As in tclean, a threshold is met within 1%. */
#define THRESHOLD_TOLERANCE 1.01
#define NOISE_TOLERANCE TUNE("NT", 1.1)
/* Single precision holds nothing further below the first peak. */
#define DYNAMIC_RANGE 1e7
/* Within the automatic mask, in standard deviations. */
#define DEEP_SIGMAS TUNE("DS", 1.0)
/* Bounds on a scale's noise over the point's. Weighting moves it this far, but at large scales
   unfinished emission would move it much further. */
#define LEAST_NOISE_RATIO TUNE("LN", 0.3)
#define MOST_NOISE_RATIO TUNE("MN", 1.5)
/* Noise and calibration errors are as often negative as positive; the sky is not. */
#define SKY_ASYMMETRY TUNE("SA", 1.3)

static void find_level(vic_goal *goal, const vic_scales *scales, double tolerance) {
    goal->level = 0;
    for (int s = 0; s < scales->count; s++) {
        const vic_scale *scale = &scales->scales[s];
        float peak = vic_scale_peak(scale);
        if (peak < goal->entry[s])
            peak = scale->extremes.chosen;
        if (peak > tolerance * goal->floor[s])
            goal->level = fmax(goal->level, peak * scale->weight);
    }
}

static void aim_at(vic_goal *goal, const vic_scales *scales, double level) {
    goal->final_level = level;
    for (int s = 0; s < scales->count; s++) {
        goal->floor[s] = level / scales->scales[s].weight;
        goal->entry[s] = 0;
    }
    find_level(goal, scales, THRESHOLD_TOLERANCE);
}

/* In standard deviations, what noise alone seldom exceeds anywhere in the image. */
static double significance(const vic_problem *problem, const vic_scale *scale) {
    double width = hypot(vic_beam_pixels(problem), scale->size);
    double patches = (double)vic_pixel_count(problem->geometry) / (width * width);
    return fmax(sqrt(2 * log(patches + 1)) + TUNE("SG", 0.6), 4);
}

/* Whether the residual is the sky and its sidelobes, though no peak stands out from the rest. */
static bool is_confused(const vic_problem *problem, const vic_scale *scale) {
    return scale->extremes.highest > SKY_ASYMMETRY * -scale->extremes.lowest &&
           scale->extremes.highest * scale->weight >
               MOST_NOISE_RATIO * significance(problem, scale) * problem->noise;
}

static void aim_at_noise(vic_goal *goal, const vic_problem *problem, const vic_scales *scales) {
    bool deep = goal->deep_noise > 0;
    /* A deep clean takes noise out of the residual too, which must not lower the bar. */
    double noise = fmax(goal->noise, fmin(problem->noise, goal->deep_noise));
    noise = fmax(noise, goal->first_peak / DYNAMIC_RANGE);
    goal->final_level = DEEP_SIGMAS * fmin(noise, problem->noise);
    for (int s = 0; s < scales->count; s++) {
        const vic_scale *scale = &scales->scales[s];
        double sigma = noise / scale->weight;
        if (scale->size > 0)
            sigma = fmin(fmax(vic_robust_sigma(scale->view.values, vic_plane_size(&scale->view)),
                              LEAST_NOISE_RATIO * sigma),
                         MOST_NOISE_RATIO * sigma);
        double significant = significance(problem, scale) * sigma;
        if (is_confused(problem, scale))
            significant = fmin(significant, scale->extremes.highest / SKY_ASYMMETRY);
        goal->floor[s] = deep ? fmin(DEEP_SIGMAS * sigma, significant) : significant;
        goal->entry[s] = deep ? significant : 0;
        DEBUG("  [%g: %.2f %.1f %.1f %.1f]", scale->size, sigma * scale->weight / noise,
              scale->extremes.highest / sigma, scale->extremes.lowest / sigma,
              scale->extremes.chosen / sigma);
    }
    DEBUG("\n");
    find_level(goal, scales, NOISE_TOLERANCE);
    if (!deep && goal->level == 0 && noise > 0) {
        goal->deep_noise = noise;
        aim_at_noise(goal, problem, scales);
    }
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
    double statistical = settings->nsigma * goal->noise;
    goal->reason = settings->threshold >= statistical && settings->threshold > 0
                       ? VIC_STOP_THRESHOLD
                       : VIC_STOP_NSIGMA;
    aim_at(goal, scales, fmax(settings->threshold, statistical));
}
