#include "prox/estimate.h"

#include <stdio.h>

#include "base/statistics.h"
#include "prox/intervals.h"
#include "prox/stored.h"

static vic_status add_intervals(const vic_estimate_settings *settings, const vic_minimum *minimum,
                                double margin, double noise, const vic_progress *progress,
                                vic_findings *findings, vic_error *error) {
    VIC_AUTO_PTR(vic_landscape) landscape = NULL;
    VIC_TRY(vic_landscape_create(minimum, &landscape, error));
    for (int k = 0; k < settings->block_count; k++) {
        VIC_TRY(
            vic_advance(progress, "finding intervals", (double)k / settings->block_count, error));
        float *ends[2];
        for (int end = 0; end < 2; end++) {
            char name[sizeof findings->maps->name];
            snprintf(name, sizeof name, "%s%d", end ? "upper" : "lower", settings->block_sides[k]);
            if (!(ends[end] = vic_add_map(findings, name, "Jy/pixel", 1, landscape->pixels)))
                return VIC_OUT_OF_MEMORY(error);
        }
        VIC_TRY(vic_local_intervals(landscape, settings->block_sides[k], margin, ends[0], ends[1],
                                    error));
        for (int end = 0; end < 2; end++)
            vic_multiply(ends[end], landscape->pixels, noise);
    }
    return vic_advance(progress, "finding intervals", 1, error);
}

/* Without the visibilities U is known only up to a constant, and so only the margin is given. */
static vic_status add_threshold(const vic_problem *problem, const vic_mode *mode, double noise,
                                double confidence, double margin, vic_findings *findings,
                                vic_error *error) {
    vic_add_figure(findings,
                   (vic_found_figure){"confidence", "MAPCONF", "probability of the credible region",
                                      .value = confidence});
    vic_add_figure(findings,
                   (vic_found_figure){"credible_margin", "MAPMARGN",
                                      "its threshold, above the objective", .value = margin});
    if (!problem->chi_squared || !(problem->value_count > 0))
        return VIC_OK;
    double chi_squared;
    VIC_TRY(problem->chi_squared(problem->context, problem->model, &chi_squared, error));
    double objective =
        chi_squared * problem->value_count * pow(problem->noise / noise, 2) / 2 + mode->penalty;
    vic_add_figure(findings,
                   (vic_found_figure){"objective", "MAPOBJ", "chi-squared / 2 plus the penalty",
                                      .value = objective});
    vic_add_figure(findings, (vic_found_figure){"credible_threshold", "MAPGAMMA",
                                                "threshold of the credible region",
                                                .value = objective + margin});
    return VIC_OK;
}

static vic_status run(const void *context, const vic_problem *problem, vic_outcome *outcome,
                      vic_findings *findings, vic_error *error) {
    const vic_estimate_settings *settings = context;
    vic_mode mode;
    VIC_TRY(vic_find_mode(problem, &settings->mode, outcome, &mode, error));
    VIC_TRY(vic_advance(problem->progress, "deconvolving", 1, error));
    if (outcome->noise > problem->noise)
        vic_note(problem->progress,
                 "the data's errors exceed their thermal noise, as they do with calibration errors "
                 "or emission outside the field: the noise level was raised %.1f times",
                 outcome->noise / problem->noise);
    if (mode.has_lobes)
        vic_note(problem->progress,
                 "bright point sources lie between pixels, so the model has negative pixels beside "
                 "them; --sky positive forbids that, at a cost in dynamic range");
    vic_minimum minimum;
    VIC_TRY(vic_store_minimum(problem, mode.prior, outcome->noise, findings, &minimum, error));
    double margin = vic_credible_margin(&minimum, settings->confidence);
    VIC_TRY(add_threshold(problem, &mode, outcome->noise, settings->confidence, margin, findings,
                          error));
    if (!settings->block_count)
        return VIC_OK;
    return add_intervals(settings, &minimum, margin, outcome->noise, problem->progress, findings,
                         error);
}

vic_deconvolver vic_estimate_deconvolver(const vic_estimate_settings *settings) {
    const vic_prior *prior = &settings->mode.prior;
    int bases = prior->kind == VIC_PRIOR_ENTROPY ? 0 : vic_basis_count(prior->dictionary);
    double working_bytes = 110 + 14 * bases;
    return (vic_deconvolver){run,
                             settings,
                             .has_likelihood = true,
                             .follows_spectrum = true,
                             .work = "iteration",
                             .pixel_bytes = working_bytes + 20 + 8 * settings->block_count,
                             .pixel_seconds = 4e-6 + 6e-7 * bases,
                             .pixel_device_bytes = working_bytes + 8 * bases};
}
