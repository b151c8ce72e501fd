#include "diffusion/vicddpm.h"

#include "base/statistics.h"
#include "diffusion/mean.h"
#include "diffusion/sampler.h"

/* The samples come in the chains' unit, and without the bright part. */
static void report_errors(const vic_found_mean *found, const vic_vicddpm_settings *settings,
                          float *std, float *samples) {
    const vic_problem *problem = found->problem;
    size_t pixels = vic_pixel_count(problem->geometry);
    vic_multiply(samples, pixels * settings->sample_count, found->noise);
    for (size_t k = 0; samples && found->bright && k < (size_t)settings->sample_count; k++)
        for (size_t i = 0; i < pixels; i++)
            samples[k * pixels + i] += found->bright[i];
    double unit = found->noise * hypot(1, vic_unseen_level(problem, settings->sky));
    for (size_t i = 0; i < pixels; i++)
        std[i] = !problem->mask || problem->mask[i] ? (float)(vic_whole_sd(found, i) * unit) : 0;
}

vic_status vic_vicddpm(const vic_problem *problem, const vic_vicddpm_settings *settings, float *std,
                       float *samples, vic_outcome *outcome, vic_error *error) {
    vic_vicddpm_settings own = *settings;
    if (problem->is_signed)
        own.sky = VIC_SKY_SIGNED;
    settings = &own;
    size_t pixels = vic_pixel_count(problem->geometry);
    VIC_AUTO_PTR(vic_device) cpu = problem->device ? NULL : vic_cpu_device_create();
    vic_device *device = problem->device ? problem->device : cpu;
    VIC_AUTO float *scratch = VIC_NEW(float, pixels);
    if (!device || !scratch)
        return VIC_OUT_OF_MEMORY(error);
    int batch = VIC_MAX(1, VIC_MIN(settings->sample_count, (int)(device->batch_pixels / pixels)));
    vic_kernel psf = {problem->psf, 2 * problem->geometry.nx, 2 * problem->geometry.ny};
    vic_chains chains;
    VIC_TRY(vic_chains_init(&chains, device, settings->network, psf, problem->mask, settings->sky,
                            batch, error));
    vic_exact_operator exact = {.problem = problem, .image = scratch};
    __attribute__((cleanup(vic_found_mean_clear))) vic_found_mean found = {0};
    VIC_TRY(vic_find_mean(&chains, &exact, &own, &found, outcome, error));
    if (outcome->noise > problem->noise)
        vic_note(problem->progress,
                 "the residual image is noisier than the visibilities' scatter implies, as it is "
                 "with calibration errors or emission outside the field: vicddpm raised its noise "
                 "level %.1f times",
                 outcome->noise / problem->noise);

    if (settings->sample_count)
        VIC_TRY(vic_draw_samples(&chains, &found, settings, samples, error));
    VIC_TRY(device->finish(device, error));
    VIC_TRY(vic_exact_operator_status(&exact, error));
    report_errors(&found, settings, std, samples);
    return VIC_OK;
}

static vic_status run(const void *context, const vic_problem *problem, vic_outcome *outcome,
                      vic_findings *findings, vic_error *error) {
    const vic_vicddpm_settings *settings = context;
    size_t pixels = vic_pixel_count(problem->geometry);
    int count = settings->sample_count;
    float *std = vic_add_map(findings, "std", "Jy/pixel", 1, pixels);
    float *samples = count ? vic_add_map(findings, "samples", "Jy/pixel", count, pixels) : NULL;
    if (!std || (count && !samples))
        return VIC_OUT_OF_MEMORY(error);
    return vic_vicddpm(problem, settings, std, samples, outcome, error);
}

vic_deconvolver vic_vicddpm_deconvolver(const vic_vicddpm_settings *settings) {
    int passes = settings->steps + settings->sample_count * VIC_SAMPLER_STEPS;
    return (vic_deconvolver){run,
                             settings,
                             .has_likelihood = true,
                             .follows_spectrum = true,
                             .work = "step",
                             .pixel_bytes = (settings->sample_count ? 205 : 180) +
                                            4.0 * settings->sample_count,
                             .patch_bytes = 115,
                             .patch_pixels = VIC_PATCH_SIDE * VIC_PATCH_SIDE,
                             .pixel_seconds = 6.5e-7 * passes,
                             .pixel_device_bytes = 400};
}
