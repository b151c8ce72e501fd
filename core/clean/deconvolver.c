/* CLEAN as its callers take it. */
#include "clean/clean.h"

vic_status vic_report_mask(const uint8_t *mask, size_t pixels, vic_findings *findings,
                           vic_error *error) {
    float *map = vic_add_map(findings, "mask", "", 1, pixels);
    if (!map)
        return VIC_OUT_OF_MEMORY(error);
    for (size_t i = 0; i < pixels; i++)
        map[i] = mask[i];
    return VIC_OK;
}

/* `findings` may be NULL. */
static vic_status run_clean(const void *context, const vic_problem *problem, vic_outcome *outcome,
                            vic_findings *findings, vic_error *error) {
    const vic_clean_settings *settings = context;
    size_t pixels = vic_pixel_count(problem->geometry);
    VIC_AUTO uint8_t *mask = settings->automask ? VIC_NEW(uint8_t, pixels) : NULL;
    if (settings->automask && !mask)
        return VIC_OUT_OF_MEMORY(error);
    VIC_TRY(vic_clean_and_mask(problem, settings, mask, outcome, error));
    return mask && findings ? vic_report_mask(mask, pixels, findings, error) : VIC_OK;
}

vic_status vic_clean(const vic_problem *problem, const vic_clean_settings *settings,
                     vic_outcome *outcome, vic_error *error) {
    return run_clean(settings, problem, outcome, NULL, error);
}

vic_deconvolver vic_clean_deconvolver(const vic_clean_settings *settings) {
    return (vic_deconvolver){run_clean, settings, .work = "component",
                             .pixel_bytes = (settings->automask ? 70 : 50) +
                                            4 * VIC_MAX(settings->scale_count - 6, 0)};
}
