#include "plugin/methods/usemask.h"

#include <string.h>

#include "clean/clean.h"
#include "clean/terms.h"

vic_automask_settings vic_automask_settings_from(const vic_arguments *arguments) {
    return (vic_automask_settings){
        .sidelobethreshold = vic_number(arguments, VIC_P_SIDELOBETHRESHOLD, 0),
        .noisethreshold = vic_number(arguments, VIC_P_NOISETHRESHOLD, 0),
        .lownoisethreshold = vic_number(arguments, VIC_P_LOWNOISETHRESHOLD, 0),
        .negativethreshold = vic_number(arguments, VIC_P_NEGATIVETHRESHOLD, 0),
        .smoothfactor = vic_number(arguments, VIC_P_SMOOTHFACTOR, 0),
        .minbeamfrac = vic_number(arguments, VIC_P_MINBEAMFRAC, 0),
        .cutthreshold = vic_number(arguments, VIC_P_CUTTHRESHOLD, 0),
        .minpercentchange = vic_number(arguments, VIC_P_MINPERCENTCHANGE, 0),
        .growiterations = (int)vic_number(arguments, VIC_P_GROWITERATIONS, 0),
        .dogrowprune = vic_choice(arguments, VIC_P_DOGROWPRUNE),
        .fastnoise = vic_choice(arguments, VIC_P_FASTNOISE),
        .pbmask = vic_pbmask(arguments),
        .starts_from_mask = arguments->given[VIC_P_MASK],
    };
}

typedef struct {
    vic_deconvolver method;
    vic_automask_settings automask;
} masked_method;

/* Leaves the problem as it was. */
static vic_status find_mask(const vic_problem *problem, const vic_automask_settings *automask,
                            uint8_t *mask, vic_outcome *outcome, vic_error *error) {
    size_t values = vic_pixel_count(problem->geometry) * vic_terms_of(problem);
    VIC_AUTO float *copies = VIC_NEW(float, 2 * values);
    if (!copies)
        return VIC_OUT_OF_MEMORY(error);
    vic_problem trial = *problem;
    trial.model = memcpy(copies, problem->model, values * sizeof *copies);
    trial.residual = memcpy(copies + values, problem->residual, values * sizeof *copies);
    vic_clean_settings clean = {VIC_MULTISCALE, .niter = -1, .gain = 0.1, .cyclefactor = 1,
                                .automask = automask};
    return vic_clean_and_mask(&trial, &clean, mask, outcome, error);
}

static vic_status run_within_mask(const void *settings, const vic_problem *problem,
                                  vic_outcome *outcome, vic_findings *findings, vic_error *error) {
    const masked_method *masked = settings;
    size_t pixels = vic_pixel_count(problem->geometry);
    VIC_AUTO uint8_t *mask = VIC_NEW(uint8_t, pixels);
    if (!mask)
        return VIC_OUT_OF_MEMORY(error);
    vic_outcome cleaned;
    VIC_TRY(find_mask(problem, &masked->automask, mask, &cleaned, error));
    VIC_TRY(vic_report_mask(mask, pixels, findings, error));
    if (cleaned.stop_reason == VIC_STOP_EMPTY_MASK) {
        *outcome = cleaned;
        return VIC_OK;
    }
    vic_problem within = *problem;
    within.mask = mask;
    return masked->method.run(masked->method.settings, &within, outcome, findings, error);
}

vic_status vic_add_automask(const vic_arguments *arguments, vic_method *method, vic_error *error) {
    bool is_clean = method->id >= VIC_METHOD_HOGBOM && method->id <= VIC_METHOD_MTMFS;
    if (is_clean || !vic_uses_automask(arguments))
        return VIC_OK;
    masked_method *masked = method->wrapper = VIC_NEW(masked_method, 1);
    if (!masked)
        return VIC_OUT_OF_MEMORY(error);
    *masked = (masked_method){method->deconvolver, vic_automask_settings_from(arguments)};
    method->deconvolver.run = run_within_mask;
    method->deconvolver.settings = masked;
    return VIC_OK;
}
