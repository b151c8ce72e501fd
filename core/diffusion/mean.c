#include "diffusion/mean.h"

#include "base/statistics.h"

/* Single precision resolves nothing fainter than this, against the dirty image's peak. */
#define LEAST_NOISE 3e-7

/* A residual this far above the noise level is not explained by it. */
#define EXCESS 1.25

/* A fit takes up part of the noise, so the noise is this much above the residual. */
#define NOISE_PER_RESIDUAL 1.3

/* Calibration errors have heavy tails, and their peaks must not pass for sources: the deepest hole
   in the residual counts as this many sigma, up to MOST_FOR_TAILS times its usual level. */
#define DEEPEST_HOLE 4.0
#define MOST_FOR_TAILS 3.0

/* A residual that no sky would lower keeps more than this share through a solve. Sparse coverage
   converges slowly and unevenly, so between steps it must also hold steady. */
#define STUCK 0.8
#define STEADY 0.1

/* The w-term's error is kept below this share of the residual. */
#define TOLERATED_DRIFT 0.05

enum {
    SETTLING_STEPS = 3, /* before these are done, the residual says nothing of the noise */
    STEPS_AFTER_RAISE = 6,
    MOST_RAISES = 4,
    FIRST_POLISH = 32, /* iterations */
    LAST_POLISH = 256,
};

typedef struct {
    const vic_chains *chains;
    const vic_problem *problem; /* its residual is the last exact one */
    float *scratch;
    double noise;      /* Jy/beam: the unit of the chains' images */
    double drift_gain; /* the w-term's error, over the change in the residual that brings it */
    double level;      /* of the residual after the last solve */
    int raises_left;
    int step; /* as the network is told it */
    vic_outcome *outcome;
} search;

static const float *fetch(const search *s, vic_view image) {
    vic_download(s->chains->device, s->scratch, image, s->chains->pixels);
    return s->scratch;
}

static double level_of(const search *s, vic_view image) {
    return vic_robust_sigma(fetch(s, image), s->chains->pixels);
}

static void fetch_in_jy(const search *s, float *to, vic_view image) {
    vic_download(s->chains->device, to, image, s->chains->pixels);
    vic_multiply(to, s->chains->pixels, s->noise);
}

/* How far the chain's residual is from the last exact one. */
static double distance_from_exact(const search *s) {
    const vic_chains *c = s->chains;
    vic_upload(c->device, c->d, s->problem->residual, c->pixels);
    vic_chains_combine(c, 1, c->d, (float)(1 / s->noise), c->d, -1, c->left);
    return level_of(s, c->d);
}

/* Replaces the dirty image by one under which x has the problem's residual. */
static void adopt_residual(const search *s) {
    const vic_chains *c = s->chains;
    vic_upload(c->device, c->left, s->problem->residual, c->pixels);
    vic_chains_combine(c, 1, c->left, (float)(1 / s->noise), c->left, 0, c->left);
    c->device->convolve(c->device, 1, c->solver.psf, VIC_NO_VIEW, c->x, c->dirty);
    vic_chains_combine(c, 1, c->dirty, 1, c->dirty, 1, c->left);
}

/* Measures the residual, going back to the visibilities if it must be `exact` or if the w-term's
   error is expected to matter. */
static vic_status follow_solve(search *s, bool exact, vic_error *error) {
    const vic_problem *p = s->problem;
    s->level = level_of(s, s->chains->left);
    if (!p->exact_residual)
        return VIC_OK;
    double change = distance_from_exact(s);
    if (!exact && s->drift_gain * change < TOLERATED_DRIFT * fmax(1, s->level))
        return VIC_OK;
    fetch_in_jy(s, p->model, s->chains->x);
    VIC_TRY(p->exact_residual(p->context, p->model, p->residual, error));
    if (change > 0)
        s->drift_gain = fmax(distance_from_exact(s) / change, s->drift_gain / 2);
    adopt_residual(s);
    s->level = level_of(s, s->chains->left);
    return VIC_OK;
}

/* Calibration errors are correlated, so they raise the image's noise above what the scatter of the
   visibilities implies. Left out of the noise level, they would come back as sources. */
static bool raise_noise(search *s, int steps) {
    if (!s->raises_left || s->level < EXCESS)
        return false;
    const vic_chains *c = s->chains;
    const float *residual = fetch(s, c->left);
    float lowest = 0;
    for (size_t i = 0; i < c->pixels; i++)
        lowest = VIC_MIN(lowest, residual[i]);
    double factor =
        VIC_CLAMP(-lowest / DEEPEST_HOLE, NOISE_PER_RESIDUAL * s->level, MOST_FOR_TAILS * s->level);
    const vic_view images[] = {c->dirty, c->x, c->sd};
    for (size_t k = 0; k < VIC_COUNT(images); k++)
        vic_chains_combine(c, 1, images[k], (float)(1 / factor), images[k], 0, images[k]);
    s->noise *= factor;
    s->level /= factor;
    s->raises_left--;
    s->step = VIC_MIN(s->step, VIC_MAX(steps - STEPS_AFTER_RAISE, 0));
    return true;
}

static vic_status take_steps(search *s, int steps, vic_error *error) {
    const vic_chains *c = s->chains;
    while (s->step < steps) {
        long taken = s->outcome->iterations++;
        VIC_TRY(vic_advance(s->problem->progress, "deconvolving",
                            (double)taken / (double)(taken + steps - s->step + 1), error));
        vic_chains_observe(c, 1, 0, s->step++);
        double previous = s->level, unsolved = level_of(s, c->residual);
        VIC_TRY(follow_solve(s, false, error));
        vic_chains_denoise(c, 1, 0);
        if (taken >= SETTLING_STEPS && s->level > STUCK * unsolved &&
            fabs(s->level - previous) < STEADY * previous)
            raise_noise(s, steps);
    }
    return VIC_OK;
}

/* Sparse coverage converges slowly, and may need longer ones. */
static vic_status polish(search *s, vic_error *error) {
    s->level = INFINITY;
    for (int iterations = FIRST_POLISH; iterations <= LAST_POLISH; iterations *= 2) {
        double previous = s->level;
        vic_chains_polish(s->chains, iterations);
        VIC_TRY(follow_solve(s, true, error));
        if (s->level < EXCESS || s->level > STUCK * previous)
            break;
    }
    return VIC_OK;
}

static void begin(search *s) {
    const vic_chains *c = s->chains;
    s->noise = fmax(s->problem->noise, LEAST_NOISE * vic_peak(s->problem->residual, c->pixels));
    vic_upload(c->device, c->x, s->problem->model, c->pixels);
    vic_chains_combine(c, 1, c->x, (float)(1 / s->noise), c->x, 0, c->x);
    adopt_residual(s);
    vic_chains_start(c);
}

vic_status vic_find_mean(const vic_chains *chains, const vic_problem *problem,
                         const vic_vicddpm_settings *settings, float *x, float *sd,
                         vic_outcome *outcome, vic_error *error) {
    VIC_AUTO float *scratch = VIC_NEW(float, chains->pixels);
    if (!scratch)
        return VIC_OUT_OF_MEMORY(error);
    *outcome = (vic_outcome){.stop_reason = VIC_STOP_STEPS};
    search s = {.chains = chains,
                .problem = problem,
                .scratch = scratch,
                .drift_gain = fmin(1, problem->corner_phase_error / 2),
                .raises_left = settings->noise_is_known ? 0 : MOST_RAISES,
                .outcome = outcome};
    begin(&s);
    do {
        VIC_TRY(take_steps(&s, settings->steps, error));
        vic_download(chains->device, x, chains->x, chains->pixels);
        vic_download(chains->device, sd, chains->sd, chains->pixels);
        VIC_TRY(polish(&s, error));
    } while (settings->steps > SETTLING_STEPS && raise_noise(&s, settings->steps));

    fetch_in_jy(&s, problem->model, chains->x);
    if (!problem->exact_residual)
        fetch_in_jy(&s, problem->residual, chains->left);
    outcome->noise = s.noise;
    if (isnan(vic_peak(problem->model, chains->pixels) + vic_peak(sd, chains->pixels)))
        return VIC_FAIL(error, VIC_DIVERGED, "vicddpm diverged: its image is not finite");
    return vic_advance(problem->progress, "deconvolving", 1, error);
}
