#include "paper/deconvolve.h"

#include "base/statistics.h"
#include "net/plan.h"
#include "paper/conditioning.h"
#include "paper/reverse.h"

typedef struct {
    vic_network network;
    vic_paper_inputs inputs;
} estimator;

vic_status vic_paper_check_settings(const vic_vicddpm_settings *settings, vic_error *error) {
    if (settings->steps < VIC_PAPER_FEWEST_STEPS || settings->steps > VIC_PAPER_TIMESTEPS)
        return VIC_FAIL(error, VIC_BAD_PARAMETER,
                        "a network of the paper recipe takes from %d to %d steps, not %d",
                        VIC_PAPER_FEWEST_STEPS, VIC_PAPER_TIMESTEPS, settings->steps);
    if (settings->sample_count < 1)
        return VIC_FAIL(error, VIC_BAD_PARAMETER,
                        "a network of the paper recipe needs at least 1 sample: its model is their "
                        "mean");
    return VIC_OK;
}

static void estimate_noise(const void *context, int batch) {
    const estimator *e = context;
    vic_estimate_noise(&e->network, batch, &e->inputs);
}

static vic_status check_room(vic_device *device, const vic_net_design *design, vic_net_size size,
                             vic_error *error) {
    vic_graph graph;
    vic_build_graph(design, size.nx, size.ny, size.token_count, &graph);
    double needed = (double)vic_plan_memory(&graph).total * size.most_items * sizeof(float);
    double present = (double)device->free_memory(device);
    if (needed > present)
        return VIC_FAIL(error, VIC_TOO_LARGE,
                        "this network needs %.1f GB for %d x %d pixels, and %.1f GB are free",
                        needed / 1e9, size.nx, size.ny, present / 1e9);
    return VIC_OK;
}

/* `spare` is an image. */
static vic_status set_up(estimator *e, const vic_reverse_process *process, vic_geometry geometry,
                         const vic_visibilities *data, const vic_net_weights *weights, float *spare,
                         vic_error *error) {
    vic_device *device = process->device;
    VIC_AUTO_PTR(vic_tokeniser) tokeniser = NULL;
    VIC_TRY(vic_tokeniser_create(data, &tokeniser, error));
    vic_net_size size = {geometry.nx, geometry.ny, tokeniser->token_count, process->most_items};
    VIC_TRY(check_room(device, &weights->design, size, error));
    VIC_TRY(vic_network_init(&e->network, device, weights, size, error));

    size_t token_floats = (size_t)size.token_count * VIC_PAPER_TOKEN_FEATURES;
    e->inputs = (vic_paper_inputs){process->x, vic_make_view(device, 1, process->pixels),
                                   vic_make_view(device, 1, token_floats), process->timestep};
    if (!e->inputs.dirty.buffer || !e->inputs.tokens.buffer)
        return VIC_OUT_OF_MEMORY(error);
    vic_paper_token tokens[VIC_ATTENDED_TOKENS];
    vic_make_paper_tokens(tokeniser, tokeniser->samples->value, tokens);
    vic_upload(device, e->inputs.tokens, (const float *)tokens, token_floats);
    VIC_TRY(vic_unweighted_image(data, geometry, false, spare, error));
    vic_upload(device, e->inputs.dirty, spare, process->pixels);
    return VIC_OK;
}

static vic_status draw_samples(const vic_problem *problem, const vic_vicddpm_settings *settings,
                               float *samples, vic_error *error) {
    VIC_AUTO_PTR(vic_device) cpu = problem->device ? NULL : vic_cpu_device_create();
    vic_device *device = problem->device ? problem->device : cpu;
    if (!device)
        return VIC_OUT_OF_MEMORY(error);
    size_t pixels = vic_pixel_count(problem->geometry);
    int batch = VIC_CLAMP((int)(device->batch_pixels / pixels), 1, settings->sample_count);
    vic_reverse_process process;
    estimator e;
    VIC_TRY(vic_reverse_process_init(&process, device, pixels, batch, problem->mask, error));
    VIC_TRY(set_up(&e, &process, problem->geometry, problem->visibilities, settings->network,
                   samples, error));
    process.estimate_noise = estimate_noise;
    process.context = &e;
    process.estimate = e.network.output;
    VIC_TRY(vic_run_reverse_process(&process, settings->steps, settings->seed,
                                    settings->sample_count, samples, problem->progress, error));
    if (isnan(vic_peak(samples, pixels * settings->sample_count)))
        return VIC_FAIL(error, VIC_DIVERGED, "the network gave values that are not finite");
    return VIC_OK;
}

/* From -1 to 1 to Jy/pixel, by the factor that least squares on the visibilities give. */
static void give_flux(vic_convolver *psf, size_t pixels, const float *dirty, float *response,
                      float *sample) {
    for (size_t i = 0; i < pixels; i++)
        sample[i] = (sample[i] + 1) / 2;
    vic_convolve(psf, sample, response);
    double overlap = 0, norm = 0;
    for (size_t i = 0; i < pixels; i++) {
        overlap += (double)sample[i] * dirty[i];
        norm += (double)sample[i] * response[i];
    }
    vic_multiply(sample, pixels, overlap > 0 && norm > 0 ? overlap / norm : 0);
}

static void summarise(size_t pixels, int count, const float *samples, float *mean, float *std) {
    for (size_t i = 0; i < pixels; i++) {
        double sum = 0, squares = 0;
        for (int k = 0; k < count; k++)
            sum += samples[k * pixels + i];
        for (int k = 0; k < count; k++)
            squares += pow(samples[k * pixels + i] - sum / count, 2);
        mean[i] = (float)(sum / count);
        std[i] = (float)sqrt(squares / VIC_MAX(count - 1, 1));
    }
}

/* residual += sign H model */
static void add_response(const vic_problem *problem, vic_convolver *psf, float sign, float *spare) {
    vic_convolve(psf, problem->model, spare);
    for (size_t i = 0; i < vic_pixel_count(problem->geometry); i++)
        problem->residual[i] += sign * spare[i];
}

static vic_status deconvolve(const vic_problem *problem, const vic_vicddpm_settings *settings,
                             float *std, float *samples, vic_outcome *outcome, vic_error *error) {
    VIC_TRY(vic_paper_check_settings(settings, error));
    vic_geometry g = problem->geometry;
    size_t pixels = vic_pixel_count(g);
    VIC_AUTO float *spare = VIC_NEW(float, pixels);
    if (!spare)
        return VIC_OUT_OF_MEMORY(error);
    VIC_AUTO_PTR(vic_convolver) psf = NULL;
    VIC_TRY(vic_convolver_create(g.nx, g.ny, (vic_kernel){problem->psf, 2 * g.nx, 2 * g.ny}, &psf,
                                 error));
    VIC_TRY(draw_samples(problem, settings, samples, error));

    add_response(problem, psf, 1, spare);
    for (int k = 0; k < settings->sample_count; k++)
        give_flux(psf, pixels, problem->residual, spare, samples + k * pixels);
    summarise(pixels, settings->sample_count, samples, problem->model, std);
    *outcome = (vic_outcome){VIC_STOP_STEPS, settings->steps, .cycles = 1, .noise = problem->noise};
    if (problem->exact_residual)
        return problem->exact_residual(problem->context, problem->model, problem->residual, error);
    add_response(problem, psf, -1, spare);
    return VIC_OK;
}

static vic_status run(const void *context, const vic_problem *problem, vic_outcome *outcome,
                      vic_findings *findings, vic_error *error) {
    const vic_vicddpm_settings *settings = context;
    if (!problem->visibilities || problem->is_signed)
        return VIC_FAIL(error, VIC_BAD_PARAMETER,
                        "a network of the paper recipe needs the Stokes I visibilities of one "
                        "pointing, all in memory");
    size_t pixels = vic_pixel_count(problem->geometry);
    int count = settings->sample_count;
    VIC_AUTO float *unused = count > 1 ? NULL : VIC_NEW(float, pixels);
    float *std = count > 1 ? vic_add_map(findings, "std", "Jy/pixel", 1, pixels) : unused;
    float *samples = vic_add_map(findings, "samples", "Jy/pixel", count, pixels);
    if (!std || !samples)
        return VIC_OUT_OF_MEMORY(error);
    return deconvolve(problem, settings, std, samples, outcome, error);
}

vic_deconvolver vic_paper_deconvolver(const vic_vicddpm_settings *settings) {
    vic_deconvolver deconvolver = vic_vicddpm_deconvolver(settings);
    double width = settings->network->design.width / 32.0; /* against the general recipe's */
    deconvolver.run = run;
    deconvolver.follows_spectrum = false;
    deconvolver.pixel_seconds = 6.5e-7 * width * width * settings->steps * settings->sample_count;
    deconvolver.pixel_device_bytes *= width;
    return deconvolver;
}
