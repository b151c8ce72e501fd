#include "clean/goal.h"

#include "base/statistics.h"
#include "clean/ledger.h"
#include "mask/background.h"

/* How far above its floor a peak may be left. A threshold is met within 1%, as in tclean. */
#define THRESHOLD_TOLERANCE 1.01
#define TOLERANCE 1.15
/* Single precision holds nothing further below the first peak. */
#define DYNAMIC_RANGE 1e7
/* The floor within the automatic mask, in standard deviations. */
#define DEEP_SIGMAS 0.8
/* Neighbouring components converge slowly and to no purpose, so a deep clean that has multiplied
   their number by this has done enough. */
#define MOST_DEEP_GROWTH 3
#define LEAST_DEEP_ALLOWANCE 100 /* components times the gain */
/* Bounds on a scale's noise over what natural weighting would give. Weighting moves it this far;
   at large scales, emission that is still to be cleaned would move it much further. */
#define LEAST_NOISE_RATIO 0.4
#define MOST_NOISE_RATIO 1.3
/* The noise must fall to this part for a deep clean to start afresh in a grown mask. */
#define NOISE_FALL 0.8
/* If a deep clean lowers it to this part, it was sidelobes, and the search goes on. */
#define SIDELOBE_FALL 0.55
/* Each probe lowers the assumed noise to this part. */
#define PROBE_STEP 0.7

static double resolvable(const vic_goal *goal, double noise) {
    return fmax(fmax(noise, goal->doubt), goal->first_peak / DYNAMIC_RANGE);
}

/* The noise of a scale's view, for each Jy/beam of noise in the residual. */
static double noise_gain(const vic_scale *scale, double noise) {
    if (scale->size == 0)
        return 1;
    double natural = sqrtf(scale->response);
    size_t count = vic_plane_size(&scale->view);
    double found = vic_robust_sigma_within(scale->terms[0].values, scale->observed, count) / noise;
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

/* Every scale goes down to the significance that the threshold has for a point. */
static void aim_at_threshold(vic_goal *goal, const vic_problem *problem,
                             const vic_clean_settings *settings, const vic_scales *scales,
                             double median) {
    double above_noise = settings->nsigma * resolvable(goal, goal->noise);
    if (settings->automask && settings->nsigma > 0)
        above_noise = fmax(above_noise + median, above_noise / 2);
    double threshold = fmax(settings->threshold, above_noise);
    goal->reason = settings->threshold > 0 && threshold == settings->threshold ? VIC_STOP_THRESHOLD
                                                                               : VIC_STOP_NSIGMA;
    goal->final_level = threshold;
    for (int s = 0; s < scales->count; s++) {
        const vic_scale *scale = &scales->scales[s];
        goal->floor[s] = threshold * fmin(noise_gain(scale, goal->noise), sqrtf(scale->response));
    }
    find_level(goal, scales);
    /* Without the point among the scales, the threshold may be out of reach. */
    if (scales->scales[0].size > 0 &&
        vic_masked_peak(problem, problem->residual) > THRESHOLD_TOLERANCE * threshold)
        goal->reason = VIC_STOP_STALLED;
}

/* In standard deviations, what noise alone seldom exceeds anywhere in the image. Each further
   term lets a strength reach higher. */
static double significance(const vic_problem *problem, double size) {
    double width = hypot(vic_beam_pixels(problem), size);
    double patches = (double)vic_pixel_count(problem->geometry) / (width * width);
    double sigmas = fmax(sqrt(2 * log(patches + 1)) + 0.3, 4);
    return sqrt(sigmas * sigmas + (vic_terms_of(problem) - 1) * 2 * log(sigmas));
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
    double noise = resolvable(goal, goal->noise);
    goal->final_level = DEEP_SIGMAS * noise;
    for (int s = 0; s < scales->count; s++) {
        const vic_scale *scale = &scales->scales[s];
        double sigma = noise * noise_gain(scale, goal->noise);
        goal->entry[s] = fmax(goal->floor[s], significance(problem, scale->size) * sigma);
        goal->floor[s] = fmin(DEEP_SIGMAS * sqrt(scales->term_count) * sigma, goal->entry[s]);
    }
    find_level(goal, scales);
}

static void aim_at_noise(vic_goal *goal, const vic_problem *problem, const vic_scales *scales) {
    double thermal = resolvable(goal, problem->noise);
    vic_probe *probe = &goal->probe;
    goal->final_level = DEEP_SIGMAS * thermal;
    aim_at_significance(goal, problem, scales,
                        resolvable(goal, probe->noise > 0 ? probe->noise : goal->noise));
    if (goal->level == 0 &&
        vic_probe_again(probe, problem, goal->noise, thermal, goal->has_found_sky))
        while (goal->level == 0 && probe->noise > thermal) {
            probe->noise = fmax(PROBE_STEP * probe->noise, thermal);
            aim_at_significance(goal, problem, scales, probe->noise);
        }
    goal->has_found_sky |= goal->level > 0;
    if (goal->level == 0)
        begin_deep_clean(goal, problem, scales);
}

void vic_goal_reconsider(vic_goal *goal) {
    if (!goal->is_deep || DEEP_SIGMAS * goal->noise < NOISE_FALL * goal->final_level)
        *goal = (vic_goal){.doubt = goal->doubt,
                           .first_peak = goal->first_peak,
                           .has_found_sky = goal->has_found_sky};
}

void vic_goal_update(vic_goal *goal, const vic_problem *problem, const vic_clean_settings *settings,
                     const vic_scales *scales, long iterations) {
    size_t pixels = vic_pixel_count(problem->geometry);
    if (goal->first_peak == 0)
        goal->first_peak = vic_peak(problem->residual, pixels);
    vic_background background =
        vic_measure_background(problem->residual, problem->observed, pixels);
    goal->noise = background.sigma;
    if (goal->is_deep && DEEP_SIGMAS * goal->noise < SIDELOBE_FALL * goal->final_level &&
        resolvable(goal, problem->noise) < NOISE_FALL * goal->noise)
        vic_goal_reconsider(goal);
    if (!vic_cleans_to_noise(settings)) {
        aim_at_threshold(goal, problem, settings, scales, background.median);
    } else if (!goal->is_deep) {
        goal->reason = VIC_STOP_NOISE;
        goal->deep_limit =
            MOST_DEEP_GROWTH * (double)iterations + LEAST_DEEP_ALLOWANCE / settings->gain;
        aim_at_noise(goal, problem, scales);
    } else if ((double)iterations < goal->deep_limit) {
        find_level(goal, scales);
    } else {
        goal->level = 0;
    }
}
