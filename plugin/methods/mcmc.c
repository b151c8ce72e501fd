/* mcmc's settings, from the arguments, and its files. */
#include "mcmc/mcmc.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "diffusion/vicddpm.h"
#include "plugin/methods/map.h"
#include "plugin/methods/mcmc_plot.h"
#include "plugin/methods/methods.h"

#define USUAL_BASES (1U << 4)
#define USUAL_DICTIONARY "db4"
#define USUAL_SAMPLES "100" /* enough for test-structure's intervals */
#define USUAL_CONFIDENCE "0.9"

typedef struct {
    vic_mcmc_settings settings;
    const char *product_name;
    double save_interval;
} mcmc_state;

static vic_status write_plot(const void *diagnostics, const char *path, vic_error *error) {
    return vic_write_mcmc_plot(path, diagnostics, error);
}

static vic_status run(const void *context, const vic_problem *problem, vic_outcome *outcome,
                      vic_findings *findings, vic_error *error) {
    const mcmc_state *state = context;
    VIC_AUTO vic_mcmc_diagnostics *diagnostics = VIC_NEW_ZEROED(vic_mcmc_diagnostics, 1);
    if (!diagnostics)
        return VIC_OUT_OF_MEMORY(error);
    vic_mcmc_checkpoint checkpoint = {NULL, state->save_interval};
    char path[PATH_MAX];
    if (state->product_name) {
        /* A precision of 0 leaves out the first plane's number. */
        snprintf(path, sizeof path, "%s.checkpoint%.0d", state->product_name, problem->plane);
        checkpoint.path = path;
    }
    VIC_TRY(vic_mcmc(&state->settings, checkpoint, problem, outcome, findings, diagnostics, error));
    if (diagnostics->chains)
        vic_attach(findings,
                   (vic_attachment){".chains.png", write_plot, free, vic_steal(&diagnostics)});
    return VIC_OK;
}

static vic_status check_combination(const vic_arguments *arguments, vic_error *error) {
    int sky = vic_choice(arguments, VIC_P_SKY);
    if (sky == VIC_SKY_FILLED && arguments->command != VIC_COMMAND_COMPARE)
        return VIC_FAIL(error, VIC_BAD_PARAMETER,
                        "mcmc has no prior for --sky filled: use positive or signed");
    if (vic_choice(arguments, VIC_P_SAMPLER) == VIC_SAMPLER_GIBBS && arguments->given[VIC_P_SKY] &&
        sky != VIC_SKY_SIGNED)
        return VIC_FAIL(error, VIC_BAD_PARAMETER,
                        "--sampler gibbs draws Gaussian images, which cannot be kept positive: use "
                        "--sky signed, or another sampler");
    if (arguments->given[VIC_P_POOLING] && arguments->given[VIC_P_REGULARISATION])
        return VIC_FAIL(error, VIC_BAD_PARAMETER,
                        "--pooling is for weights that are learnt: leave out --regularisation");
    return VIC_OK;
}

/* For a parameter that other methods share, with another default. */
static double given_or(const vic_arguments *arguments, vic_parameter_id id, const char *usual,
                       vic_method *method) {
    vic_quantity value;
    vic_parse_quantity(usual, &value);
    method->chosen[id] = usual;
    return arguments->given[id] ? vic_number(arguments, id, 0) : value.value;
}

vic_status vic_set_up_mcmc(const vic_arguments *arguments, vic_method *method, vic_error *error) {
    VIC_TRY(check_combination(arguments, error));
    mcmc_state *state = method->state = VIC_NEW(mcmc_state, 1);
    if (!state)
        return VIC_OUT_OF_MEMORY(error);
    method->free_state = free;
    state->product_name = method->product_name;
    state->save_interval = vic_number(arguments, VIC_P_CHECKPOINT_EVERY, 0);
    bool is_gibbs = vic_choice(arguments, VIC_P_SAMPLER) == VIC_SAMPLER_GIBBS;
    bool compares = arguments->command == VIC_COMMAND_COMPARE; /* where --niter is CLEAN's */
    state->settings = (vic_mcmc_settings){
        .sampler = vic_choice(arguments, VIC_P_SAMPLER),
        .prior = vic_choice(arguments, VIC_P_COEFFICIENT_PRIOR),
        .pooling = vic_choice(arguments, VIC_P_POOLING),
        .weight = vic_number(arguments, VIC_P_REGULARISATION, 0),
        .positive = !is_gibbs && vic_choice(arguments, VIC_P_SKY) != VIC_SKY_SIGNED,
        .chains = (int)vic_number(arguments, VIC_P_CHAINS, 0),
        .seed = (uint64_t)vic_number(arguments, VIC_P_SEED, 0),
        .burn_in = (long)vic_number(arguments, VIC_P_BURNIN, 0),
        .goal = {.rhat = (float)vic_number(arguments, VIC_P_RHAT, 0),
                 .ess = (float)vic_number(arguments, VIC_P_ESS, 0)},
        .most_iterations = compares ? 0 : (long)vic_number(arguments, VIC_P_NITER, 0),
        .sample_count = (int)given_or(arguments, VIC_P_NSAMPLES, USUAL_SAMPLES, method),
        .credible_level = given_or(arguments, VIC_P_CONFIDENCE, USUAL_CONFIDENCE, method),
    };
    VIC_TRY(vic_read_dictionary(arguments, USUAL_BASES, &state->settings.dictionary, error));
    method->chosen[VIC_P_DICTIONARY] = USUAL_DICTIONARY;
    method->chosen[VIC_P_SKY] = is_gibbs ? "signed" : NULL;
    method->deconvolver = vic_mcmc_traits(&state->settings);
    method->deconvolver.run = run;
    method->deconvolver.settings = state;
    return VIC_OK;
}
