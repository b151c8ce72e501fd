/* VIC-DDPM's settings, from the arguments. A network of the paper recipe has defaults of its own.
 */
#include <stdio.h>
#include <stdlib.h>

#include "measure/coverage.h"
#include "paper/deconvolve.h"
#include "paper/field.h"
#include "paper/schedule.h"
#include "plugin/methods/methods.h"
#include "plugin/parameters/wording.h"
#include "selfcal/selfcal.h"

#define CELL_TOLERANCE 0.05

typedef struct {
    vic_vicddpm_settings settings;
    vic_net_weights *network;
    vic_paper_field trained;
    char steps[16], samples[16];
} vicddpm_state;

static void free_state(void *pointer) {
    vicddpm_state *state = pointer;
    vic_net_weights_free(state->network);
    free(state);
}

static vic_status match_paper_field(const vic_method *method, const vic_dataset *data,
                                    const vic_progress *progress, vic_geometry *geometry,
                                    vic_error *error) {
    vic_paper_field trained = ((const vicddpm_state *)method->state)->trained;
    vic_coverage coverage;
    VIC_TRY(vic_dataset_coverage(data, &coverage, error));
    double cell = 1 / (trained.pixels_per_fringe * coverage.longest);
    if (!trained.side || !isfinite(cell))
        return VIC_OK;
    if (!geometry->nx)
        geometry->nx = geometry->ny = trained.side;
    if (geometry->cell_x == 0)
        geometry->cell_x = geometry->cell_y = cell;
    double stray = fmax(fabs(geometry->cell_x / cell - 1), fabs(geometry->cell_y / cell - 1));
    vic_geometry expected = {trained.side, trained.side, cell, cell};
    if (geometry->nx != trained.side || geometry->ny != trained.side || stray > CELL_TOLERANCE)
        vic_note(progress, "the network was trained for %s, and may do poorly on another image",
                 VIC_GEOMETRY_TEXT(expected));
    return VIC_OK;
}

static vic_status adopt_paper_network(const vic_arguments *arguments, vic_method *method,
                                      vic_error *error) {
    vicddpm_state *state = method->state;
    vic_vicddpm_settings *settings = &state->settings;
    const char *path = vic_text(arguments, VIC_P_NETWORK);
    if (settings->sky != VIC_SKY_POSITIVE)
        return VIC_FAIL(error, VIC_BAD_PARAMETER,
                        "--sky %s does not apply to %s: a network of the paper recipe has one "
                        "prior, that of its training skies",
                        vic_text(arguments, VIC_P_SKY), path);
    if (!arguments->given[VIC_P_STEPS])
        settings->steps = VIC_PAPER_TIMESTEPS;
    if (!arguments->given[VIC_P_NSAMPLES])
        settings->sample_count = VIC_PAPER_SAMPLES;
    VIC_TRY(vic_paper_check_settings(settings, error));
    method->deconvolver = vic_paper_deconvolver(settings);
    method->prefer_geometry = match_paper_field;
    return vic_read_paper_field(path, &state->trained, error);
}

static vic_status check_repair(const vic_arguments *arguments, const vicddpm_state *state,
                               vic_error *error) {
    if (!arguments->given[VIC_P_REPAIR] || !vic_choice(arguments, VIC_P_REPAIR))
        return VIC_OK;
    const char *obstacle = vic_choice(arguments, VIC_P_SELFCAL) != VIC_SELFCAL_NONE ? "--selfcal"
                           : state->network->design.recipe == VIC_RECIPE_PAPER
                               ? "a network of the paper recipe"
                           : state->settings.steps <= VIC_SETTLING_STEPS ? "so few --steps"
                                                                         : NULL;
    return obstacle ? VIC_FAIL(error, VIC_BAD_PARAMETER,
                               "--repair cannot be done with %s: leave it out", obstacle)
                    : VIC_OK;
}

vic_status vic_set_up_vicddpm(const vic_arguments *arguments, vic_method *method,
                              vic_error *error) {
    if (arguments->given[VIC_P_NITER] && arguments->command != VIC_COMMAND_COMPARE)
        return VIC_FAIL(error, VIC_BAD_PARAMETER,
                        "--niter counts CLEAN components, and vicddpm has none: leave it out, or "
                        "use --deconvolver hogbom, clark or multiscale");
    vicddpm_state *state = method->state = VIC_NEW_ZEROED(vicddpm_state, 1);
    if (!state)
        return VIC_OUT_OF_MEMORY(error);
    method->free_state = free_state;
    VIC_TRY(vic_net_weights_open(vic_text(arguments, VIC_P_NETWORK), &state->network, error));
    state->settings = (vic_vicddpm_settings){
        .network = state->network,
        .sky = vic_choice(arguments, VIC_P_SKY),
        .finds_absorption = !arguments->given[VIC_P_SKY],
        .steps = (int)vic_number(arguments, VIC_P_STEPS, 0),
        .sample_count = (int)vic_number(arguments, VIC_P_NSAMPLES, 0),
        .seed = (uint64_t)vic_number(arguments, VIC_P_SEED, 0),
    };
    method->deconvolver = vic_vicddpm_deconvolver(&state->settings);
    if (state->network->design.recipe == VIC_RECIPE_PAPER)
        VIC_TRY(adopt_paper_network(arguments, method, error));
    VIC_TRY(check_repair(arguments, state, error));
    snprintf(state->steps, sizeof state->steps, "%d", state->settings.steps);
    snprintf(state->samples, sizeof state->samples, "%d", state->settings.sample_count);
    method->chosen[VIC_P_STEPS] = state->steps;
    method->chosen[VIC_P_NSAMPLES] = state->samples;
    return VIC_OK;
}
