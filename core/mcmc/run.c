#include "mcmc/run.h"

#include <stdlib.h>

#define RUNAWAY 1e4 /* U for each pixel, which should be near 1 */

static float *add_array(vic_run *run, const char *name, size_t count) {
    float *values = VIC_NEW_ZEROED(float, count);
    run->arrays[run->array_count++] = (vic_run_array){name, values, count};
    return values;
}

static vic_moments add_moments(vic_run *run, const char *name, size_t count) {
    int chains = run->settings->chains;
    return (vic_moments){chains, count, add_array(run, name, vic_moments_floats(chains, count))};
}

static vic_thinned add_thinned(vic_run *run, const char *name, int capacity, size_t count) {
    return (vic_thinned){capacity, count,
                         add_array(run, name, count * capacity * run->settings->chains)};
}

static void add_posterior(vic_run *run) {
    const vic_problem *problem = run->problem;
    const vic_mcmc_settings *settings = run->settings;
    size_t pixels = vic_pixel_count(problem->geometry);
    vic_posterior *p = &run->posterior;
    *p = (vic_posterior){
        .nx = problem->geometry.nx,
        .ny = problem->geometry.ny,
        .pixels = pixels,
        .coefficients = pixels * vic_basis_count(settings->dictionary),
        .psf = {problem->psf, 2 * problem->geometry.nx, 2 * problem->geometry.ny},
        .dictionary = settings->dictionary,
        .prior = settings->prior,
        .positive = settings->positive && !problem->is_signed,
        .mask = problem->mask,
    };
    p->centre = add_array(run, "centre", pixels);
    p->residual = add_array(run, "residual", pixels);
    p->weights = add_array(run, "weights", p->coefficients);
    p->tilts = add_array(run, "tilts", pixels);
    p->inertia = add_array(run, "inertia", pixels);
    p->steps = add_array(run, "steps", pixels);
}

vic_run *vic_run_create(const vic_mcmc_settings *settings, const vic_problem *problem) {
    VIC_AUTO_PTR(vic_run) run = VIC_NEW(vic_run, 1);
    if (!run)
        return NULL;
    *run = (vic_run){.settings = settings, .problem = problem};
    add_posterior(run);
    size_t pixels = run->posterior.pixels;
    int chains = settings->chains;
    run->numbers =
        (vic_run_numbers *)add_array(run, "numbers", sizeof *run->numbers / sizeof(float));
    run->deviations = add_array(run, "deviations", chains * pixels);
    run->momenta = add_array(run, "momenta", chains * pixels);
    run->spreads = add_array(run, "spreads", pixels);
    run->pixel_moments = add_moments(run, "pixel_moments", pixels);
    run->trace_moments = add_moments(run, "trace_moments", VIC_TRACE_COUNT);
    run->histograms =
        (vic_histograms){pixels, run->spreads, add_array(run, "histograms", VIC_BINS * pixels)};
    run->traces = add_thinned(run, "traces", VIC_TRACE_LENGTH, VIC_TRACE_COUNT);
    if (settings->sample_count)
        run->samples =
            add_thinned(run, "samples", 2 * VIC_CEIL_DIV(settings->sample_count, chains), pixels);
    for (int k = 0; k < run->array_count; k++)
        if (!run->arrays[k].values)
            return NULL;
    run->ensemble = vic_ensemble_create(problem, &run->posterior, settings->sampler, chains);
    return run->ensemble ? vic_steal(&run) : NULL;
}

void vic_run_free(vic_run *run) {
    if (!run)
        return;
    vic_ensemble_free(run->ensemble);
    for (int k = 0; k < run->array_count; k++)
        free(run->arrays[k].values);
    free(run);
}

vic_status vic_move_chains(const vic_run *run, vic_sampler sampler, bool burning_in, long done,
                           int iterations, double potentials[VIC_MAX_CHAINS], vic_error *error) {
    const vic_run_numbers *n = run->numbers;
    uint32_t first_chain = (2U * run->problem->plane + burning_in) * VIC_MAX_CHAINS;
    vic_move move = {
        .sampler = sampler,
        .iterations = iterations,
        .key = {run->settings->seed, first_chain, (uint32_t)(VIC_KEYS_PER_ITERATION * done)},
        .drift = n->drift,
        .psf_gain = n->psf_gain,
        .widest = n->widest,
    };
    VIC_TRY(vic_ensemble_move(run->ensemble, &move, error));
    vic_ensemble_potentials(run->ensemble, potentials);
    for (int chain = 0; chain < run->settings->chains; chain++)
        if (!(potentials[chain] < RUNAWAY * (double)run->posterior.pixels))
            return VIC_FAIL(error, VIC_DIVERGED,
                            "mcmc diverged on these data; try --deconvolver sara");
    return VIC_OK;
}

vic_status vic_set_model(const vic_run *run, float *shift, vic_error *error) {
    const vic_problem *problem = run->problem;
    const vic_posterior *p = &run->posterior;
    float noise = run->numbers->noise;
    for (size_t i = 0; i < p->pixels; i++)
        problem->model[i] = noise * (p->centre[i] + shift[i]);
    if (problem->exact_residual)
        return problem->exact_residual(problem->context, problem->model, problem->residual, error);
    vic_walkers_respond(vic_ensemble_walkers(run->ensemble), shift);
    for (size_t i = 0; i < p->pixels; i++)
        problem->residual[i] = noise * (p->residual[i] - shift[i]);
    return VIC_OK;
}
