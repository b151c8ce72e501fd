#include "diffusion/vicddpm.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/statistics.h"
#include "diffusion/sampler.h"

/* Small images are sampled together, which makes better use of the weights once in cache. */
enum {
    BATCH_PIXELS = 256 * 256
};

typedef struct {
    const vic_problem *problem;
    vic_chains chains;
    double noise; /* Jy/beam: the unit of the chains' images */
} run;

static void download_in_jy(const run *r, float *to, vic_view from) {
    vic_download(r->chains.device, to, from, r->chains.pixels);
    vic_multiply(to, r->chains.pixels, r->noise);
}

/* Makes the dirty image such that x has the problem's residual. */
static void adopt_residual(const run *r) {
    const vic_chains *c = &r->chains;
    vic_upload(c->device, c->left, r->problem->residual, c->pixels);
    c->device->convolve(c->device, 1, c->solver.psf, c->x, c->dirty);
    vic_chains_combine(c, 1, c->dirty, 1, c->dirty, (float)(1 / r->noise), c->left);
}

static vic_status major_cycle(const run *r, vic_error *error) {
    const vic_problem *p = r->problem;
    download_in_jy(r, p->model, r->chains.x);
    VIC_TRY(p->exact_residual(p->context, p->model, p->residual, error));
    adopt_residual(r);
    return VIC_OK;
}

vic_status vic_vicddpm(const vic_problem *problem, const vic_vicddpm_settings *settings, float *std,
                       float *samples, vic_outcome *outcome, vic_error *error) {
    size_t pixels = vic_pixel_count(problem->geometry);
    VIC_AUTO_PTR(vic_device) device = vic_cpu_device_create();
    if (!device)
        return VIC_OUT_OF_MEMORY(error);
    run r = {.problem = problem, .noise = problem->noise};
    const vic_chains *c = &r.chains;
    int batch = VIC_MAX(1, VIC_MIN(settings->sample_count, (int)(BATCH_PIXELS / pixels)));
    vic_kernel psf = {problem->psf, 2 * problem->geometry.nx, 2 * problem->geometry.ny};
    VIC_TRY(vic_chains_init(&r.chains, device, settings->network, psf, problem->mask, settings->sky,
                            batch, error));
    vic_multiply(problem->model, pixels, 1 / r.noise);
    vic_upload(device, c->x, problem->model, pixels);
    adopt_residual(&r);
    vic_chains_start(c);
    for (int step = 0; step < settings->steps; step++) {
        VIC_TRY(
            vic_advance(problem->progress, "deconvolving", (double)step / settings->steps, error));
        vic_chains_observe(c, 1, 0, step);
        vic_chains_denoise(c, 1, 0);
        if (problem->exact_residual && step % 4 == 3)
            VIC_TRY(major_cycle(&r, error));
    }
    VIC_AUTO float *mean = VIC_NEW(float, pixels);
    vic_download(device, mean, c->x, pixels);
    vic_download(device, std, c->sd, pixels);
    vic_chains_polish(c);
    download_in_jy(&r, problem->model, c->x);
    download_in_jy(&r, problem->residual, c->left);
    if (problem->exact_residual)
        VIC_TRY(major_cycle(&r, error));
    if (settings->sample_count)
        VIC_TRY(vic_draw_samples(c, mean, std, problem->mask, settings->steps, settings->seed,
                                 settings->sample_count, samples, problem->progress, error));
    vic_multiply(samples, pixels * settings->sample_count, r.noise);
    vic_multiply(std, pixels, r.noise);
    *outcome = (vic_outcome){
        .stop_reason = VIC_STOP_STEPS, .iterations = settings->steps, .noise = r.noise};
    return VIC_OK;
}
