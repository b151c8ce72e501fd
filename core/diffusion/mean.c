#include "diffusion/mean.h"

#include <string.h>

#include "base/statistics.h"
#include "diffusion/focus.h"
#include "diffusion/residual_marks.h"

/* Single precision resolves nothing fainter than this, against the dirty image's peak. */
#define LEAST_NOISE 3e-7

/* A residual with this peak is not explained by the noise level. */
#define NOISE_PEAK 7.0

/* A residual that no sky would lower keeps more than this share through a solve. Sparse coverage
   converges slowly and unevenly, so between steps it must also hold steady. */
#define STUCK 0.8

/* The w-term's error is kept below this share of the residual. */
#define TOLERATED_DRIFT 0.05

/* Beyond this drift gain, major cycles converge too slowly, or not at all. */
#define MOST_DRIFT_GAIN 0.4

/* What was found under a noise level this much too low is not worth keeping. */
#define HOPELESS 3.0

enum {
    SETTLING_STEPS = 3, /* before these are done, the residual says nothing of the noise */
    STEPS_AFTER_RAISE = 6,
    WHOLE_STEPS = 4, /* the last, in which empty sky settles */
    MOST_RAISES = 4,
    LOOK_EVERY = 3, /* steps, for another term of the spectrum */

    FIRST_POLISH = 32, /* iterations */
    LAST_POLISH = 256,
};

typedef struct {
    vic_chains *chains;
    const vic_problem *problem; /* its residual is the last exact one */
    vic_exact_operator *exact;
    const float *dirty; /* Jy/beam */
    float *spectral;    /* Jy/beam: what the spectrum has taken from the chain's dirty image */
    int terms;          /* of that spectrum */
    int settled_step;   /* from which the residual may tell of the noise */
    double dirty_peak;  /* Jy/beam */
    double first_noise, noise; /* Jy/beam: the unit of the chains' images */
    double drift_gain; /* the w-term's error, over the change in the residual that brings it */
    vic_residual_marks left; /* after the last solve */
    vic_vicddpm_settings *settings;
    int raises, most_raises;
    int step, steps; /* as the network is told them */
    vic_outcome *outcome;
} search;

static bool solves_exactly(const search *s) {
    return s->chains->solver.exact && !s->exact->is_quick;
}

/* The result lasts until the next fetch or solve. */
static const float *fetch(const search *s, vic_view image) {
    vic_download(s->chains->device, s->exact->image, image, s->chains->pixels);
    return s->exact->image;
}

static double level_of(const search *s, vic_view image) {
    return vic_robust_sigma_within(fetch(s, image), s->problem->observed, s->chains->pixels);
}

static void measure_left(search *s) {
    const float *left = fetch(s, s->chains->left);
    const uint8_t *mask = s->problem->mask, *observed = s->problem->observed;
    float lowest = 0, lowest_inside = 0, highest = 0;
#pragma omp parallel for reduction(min                      \
                                   : lowest, lowest_inside) \
    reduction(max                                           \
              : highest) if (s->chains->pixels > 1 << 16)
    for (size_t i = 0; i < s->chains->pixels; i++) {
        float value = !observed || observed[i] ? left[i] : 0;
        lowest = VIC_MIN(lowest, value);
        highest = VIC_MAX(highest, value);
        lowest_inside = VIC_MIN(lowest_inside, !mask || mask[i] ? value : 0);
    }
    s->left = (vic_residual_marks){vic_robust_sigma_within(left, observed, s->chains->pixels),
                                   highest, -lowest, -lowest_inside};
}

static void fetch_in_jy(const search *s, float *to, vic_view image) {
    vic_download(s->chains->device, to, image, s->chains->pixels);
    vic_multiply(to, s->chains->pixels, s->noise);
}

static void start_afresh(search *s) {
    memcpy(s->problem->residual, s->dirty, s->chains->pixels * sizeof *s->dirty);
    vic_chains_upload(s->chains, s->chains->dirty, s->dirty, s->noise);
    vic_clear_focus(s->chains);
    vic_chains_start(s->chains);
    if (s->spectral)
        memset(s->spectral, 0, s->chains->pixels * sizeof *s->spectral);
    s->step = 0;
    s->settled_step = SETTLING_STEPS;
}

/* Takes from the dirty image what the sky's spectrum explains. */
static vic_status follow_spectrum(search *s, vic_spectrum_step step, vic_error *error) {
    const vic_chains *c = s->chains;
    const vic_problem *p = s->problem;
    if (!p->follow_spectrum)
        return VIC_OK;
    float *change = s->exact->image;
    fetch_in_jy(s, p->model, c->x);
    VIC_MAP(c->device, 1, c->pixels, NULL, step_confine, {c->d, c->sd, c->allowed});
    step.freedom = fetch(s, c->d);
    step.model = p->model;
    step.noise = s->noise;
    step.distrusts_psf = solves_exactly(s);
    step.response = change;
    step.terms = &s->terms;
    int before = s->terms;
    bool is_fitted;
    VIC_TRY(p->follow_spectrum(p->context, &step, &is_fitted, error));
    if (!is_fitted)
        return VIC_OK;
    if (s->terms > before) {
        s->step = VIC_MIN(s->step, VIC_MAX(s->steps - STEPS_AFTER_RAISE, 0));
        s->settled_step = s->step + SETTLING_STEPS;
    }
    for (size_t i = 0; i < c->pixels; i++) {
        float response = change[i];
        change[i] -= s->spectral[i];
        s->spectral[i] = response;
    }
    vic_chains_upload(c, c->d, change, s->noise);
    vic_chains_combine(c, 1, c->dirty, 1, c->dirty, -1, c->d);
    return VIC_OK;
}

/* The problem's residual is that of its model. This finds the dirty image, and starts from there.
 */
static void start_from_model(search *s, float *dirty) {
    const vic_chains *c = s->chains;
    const vic_problem *p = s->problem;
    vic_chains_upload(c, c->x, p->model, s->noise);
    vic_respond(&c->solver, 1, c->x, c->left);
    fetch_in_jy(s, dirty, c->left);
    for (size_t i = 0; i < c->pixels; i++) {
        dirty[i] += p->residual[i];
        p->model[i] *= !p->mask || p->mask[i];
    }
    start_afresh(s);
    vic_chains_upload(c, c->x, p->model, s->noise);
}

/* How far the chain's residual is from the last exact one. */
static double distance_from_exact(const search *s) {
    const vic_chains *c = s->chains;
    vic_chains_upload(s->chains, c->d, s->problem->residual, s->noise);
    vic_chains_combine(c, 1, c->d, 1, c->d, -1, c->left);
    return level_of(s, c->d);
}

/* Replaces the dirty image by one under which x has its exact residual. */
static vic_status major_cycle(search *s, double change, vic_error *error) {
    const vic_chains *c = s->chains;
    const vic_problem *p = s->problem;
    fetch_in_jy(s, p->model, c->x);
    VIC_TRY(p->exact_residual(p->context, p->model, p->residual, error));
    /* A change at the noise level tells of rounding, not of the w-term. */
    s->drift_gain = fmax(distance_from_exact(s) / fmax(change, 1), s->drift_gain / 2);
    vic_chains_upload(s->chains, c->left, p->residual, s->noise);
    vic_respond(&c->solver, 1, c->x, c->dirty);
    vic_chains_combine(c, 1, c->dirty, 1, c->dirty, 1, c->left);
    measure_left(s);
    return VIC_OK;
}

/* Measures the residual, going back to the visibilities if it must be `exact` or if the w-term's
   error is expected to matter. */
static vic_status follow_solve(search *s, bool exact, vic_error *error) {
    VIC_TRY(vic_exact_operator_status(s->exact, error));
    measure_left(s);
    if (!s->problem->exact_residual || (solves_exactly(s) && !exact))
        return VIC_OK;
    double change = distance_from_exact(s);
    if (!exact && s->drift_gain * change < TOLERATED_DRIFT * fmax(1, s->left.level))
        return VIC_OK;
    return major_cycle(s, change, error);
}

/* The PSF's gaps in the uv plane are not where an off-centre source has them, and a solve magnifies
   whatever falls into them. If that shows, it starts again without the PSF. */
static bool abandon_psf(search *s) {
    if (solves_exactly(s) || s->drift_gain < MOST_DRIFT_GAIN)
        return false;
    vic_note(s->problem->progress,
             "the PSF varies too much over this field, so vicddpm goes back to the visibilities in "
             "every iteration; --deconvolver multiscale is quicker");
    s->chains->solver.exact = s->exact;
    s->exact->is_quick = false;
    s->noise = s->first_noise;
    s->raises = 0;
    start_afresh(s);
    return true;
}

/* Starts again under a prior that lets the sky be negative, if the residual calls for it. */
static bool admit_absorption(search *s, vic_residual_marks before) {
    if (!s->settings->finds_absorption || s->settings->sky != VIC_SKY_POSITIVE ||
        s->step <= s->settled_step ||
        !vic_shows_absorption(s->left, before, s->dirty_peak / s->noise))
        return false;
    vic_note(s->problem->progress,
             "the sky has negative features, so vicddpm went on as with --sky signed");
    s->settings->sky = VIC_SKY_SIGNED;
    vic_chains_set_sky(s->chains, VIC_SKY_SIGNED);
    s->noise = s->first_noise;
    s->raises = 0;
    start_afresh(s);
    return true;
}

static bool raise_noise(search *s, double factor) {
    if (s->raises == s->most_raises || !(factor > VIC_EXCESS))
        return false;
    const vic_chains *c = s->chains;
    const vic_view images[] = {c->dirty, c->x, c->sd};
    for (size_t k = 0; k < VIC_COUNT(images); k++)
        vic_chains_combine(c, 1, images[k], (float)(1 / factor), images[k], 0, images[k]);
    s->noise *= factor;
    s->left = (vic_residual_marks){s->left.level / factor, s->left.peak / factor,
                                   s->left.hole / factor, s->left.hole_inside / factor};
    s->raises++;
    s->step = VIC_MIN(s->step, VIC_MAX(s->steps - STEPS_AFTER_RAISE, 0));
    return true;
}

static vic_status take_steps(search *s, vic_error *error) {
    const vic_chains *c = s->chains;
    while (s->step < s->steps) {
        long taken = s->outcome->iterations;
        VIC_TRY(vic_advance(s->problem->progress, "deconvolving",
                            (double)taken / (double)(taken + s->steps - s->step + 1), error));
        VIC_TRY(vic_widen_focus(s->chains, s->problem->mask, s->steps - s->step <= WHOLE_STEPS,
                                s->exact->image, error));
        if (c->patchwork.rectangle_count == 0) { /* all of it is empty sky */
            s->step = s->steps - WHOLE_STEPS;
            continue;
        }
        vic_chains_observe(c, 1, 0, s->step++);
        s->outcome->iterations++;
        vic_residual_marks before = s->left;
        /* A PSF that fits nothing changes nothing, so a wide field is always checked once. */
        VIC_TRY(follow_solve(s, !taken && s->drift_gain > TOLERATED_DRIFT, error));
        if (abandon_psf(s) || admit_absorption(s, before))
            continue;
        vic_chains_denoise(c, 1);
        bool is_stuck = s->step > s->settled_step && s->left.level >= VIC_EXCESS &&
                        fabs(s->left.level - before.level) < VIC_STEADY * before.level &&
                        s->left.level > STUCK * level_of(s, c->residual);
        double excess = is_stuck ? vic_noise_excess(s->left) : 1;
        bool is_unexplained = s->step == LOOK_EVERY || s->terms > 1 ||
                              s->left.level >= VIC_EXCESS ||
                              fmax(s->left.peak, s->left.hole) > 2 * NOISE_PEAK;
        bool looks = excess > VIC_EXCESS || (is_unexplained && s->step % LOOK_EVERY == 0);
        VIC_TRY(follow_spectrum(s, (vic_spectrum_step){.keeps_terms = !looks}, error));
        if (s->step > s->settled_step)
            raise_noise(s, excess);
    }
    return VIC_OK;
}

static void cap_uncertainty(const search *s, const float *sd, float most) {
    for (size_t i = 0; i < s->chains->pixels; i++)
        s->exact->image[i] = VIC_MIN(sd[i], most);
    vic_upload(s->chains->device, s->chains->sd, s->exact->image, s->chains->pixels);
}

/* Sparse coverage and high dynamic range converge slowly, and may need longer solves. In those no
   pixel is freer than the residual calls for, or the brightest would take every iteration. */
static vic_status polish(search *s, const float *sd, vic_error *error) {
    /* With fewer values than pixels, the residual image hides the misfit of the weak baselines. */
    bool is_sparse =
        s->problem->value_count > 0 && s->problem->value_count < (double)s->chains->pixels;
    double level = INFINITY, peak = INFINITY;
    for (int iterations = FIRST_POLISH; iterations <= LAST_POLISH; iterations *= 2) {
        cap_uncertainty(s, sd, (float)peak);
        VIC_TRY(follow_spectrum(
            s,
            (vic_spectrum_step){.iterations = iterations, .is_settled = true, .keeps_terms = true},
            error));
        vic_chains_polish(s->chains, iterations);
        VIC_TRY(follow_solve(s, true, error));
        double new_peak = fmax(s->left.peak, s->left.hole);
        bool is_done = (s->left.level < VIC_EXCESS && new_peak < NOISE_PEAK) ||
                       (s->left.level > STUCK * level && new_peak > STUCK * peak);
        if (is_done && !is_sparse)
            break;
        level = s->left.level;
        peak = new_peak;
    }
    vic_upload(s->chains->device, s->chains->sd, sd, s->chains->pixels);
    fetch_in_jy(s, s->problem->model, s->chains->x);
    if (!s->problem->exact_residual)
        fetch_in_jy(s, s->problem->residual, s->chains->left);
    return VIC_OK;
}

/* With few baselines a model can absorb errors and leave a clean residual image, but the
   visibilities still show them. */
static vic_status review_noise(search *s, vic_error *error) {
    const vic_problem *p = s->problem;
    if (s->raises == s->most_raises || s->steps <= SETTLING_STEPS)
        return VIC_OK;
    double chi_squared = 0;
    if (p->chi_squared)
        VIC_TRY(p->chi_squared(p->context, p->model, &chi_squared, error));
    double factor = fmax(vic_noise_excess(s->left), sqrt(chi_squared) * p->noise / s->noise);
    if (raise_noise(s, factor) && factor > HOPELESS)
        start_afresh(s);
    return VIC_OK;
}

vic_status vic_find_mean(vic_chains *chains, vic_exact_operator *exact,
                         vic_vicddpm_settings *settings, float *x, float *sd, vic_outcome *outcome,
                         vic_error *error) {
    const vic_problem *problem = exact->problem;
    size_t pixels = chains->pixels;
    VIC_AUTO float *dirty = VIC_NEW(float, pixels);
    VIC_AUTO float *spectral = problem->follow_spectrum ? VIC_NEW(float, pixels) : NULL;
    if (!dirty || (problem->follow_spectrum && !spectral))
        return VIC_OUT_OF_MEMORY(error);
    memcpy(dirty, problem->residual, pixels * sizeof *dirty);
    *outcome = (vic_outcome){.stop_reason = VIC_STOP_STEPS};
    double noise = fmax(problem->noise, LEAST_NOISE * vic_peak(dirty, pixels));
    search s = {.chains = chains,
                .problem = problem,
                .exact = exact,
                .dirty = dirty,
                .spectral = spectral,
                .terms = 1,
                .dirty_peak = vic_peak(dirty, pixels),
                .first_noise = noise,
                .noise = noise,
                .drift_gain = fmin(problem->corner_phase_error / 2, 0.99 * MOST_DRIFT_GAIN),
                .most_raises = problem->noise_is_known ? 0 : MOST_RAISES,
                .steps = settings->steps,
                .settings = settings,
                .outcome = outcome};
    exact->is_quick = problem->quick_response;
    if (exact->is_quick)
        chains->solver.exact = exact;
    if (vic_peak(problem->model, pixels) > 0)
        start_from_model(&s, dirty);
    else
        start_afresh(&s);
    while (s.step < s.steps) {
        VIC_TRY(take_steps(&s, error));
        vic_download(chains->device, x, chains->x, pixels);
        vic_download(chains->device, sd, chains->sd, pixels);
        VIC_TRY(polish(&s, sd, error));
        if (!abandon_psf(&s))
            VIC_TRY(review_noise(&s, error));
    }
    outcome->noise = s.noise;
    if (isnan(vic_peak(sd, pixels)) ||
        !(vic_rms(problem->residual, pixels) < 2 * fmax(vic_rms(dirty, pixels), noise)))
        return VIC_FAIL(error, VIC_DIVERGED,
                        "vicddpm diverged on these data; try --deconvolver multiscale");
    return vic_advance(problem->progress, "deconvolving", 1, error);
}
