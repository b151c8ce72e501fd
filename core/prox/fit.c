#include "prox/fit.h"

#include <stdlib.h>

#include "base/statistics.h"
#include "prox/lobes.h"

/* The w-term's error is kept below this share of the noise. */
#define TOLERATED_DRIFT 0.1

/* Beyond this drift gain, major cycles converge too slowly, or not at all. */
#define MOST_DRIFT_GAIN 0.4

/* A round is unstable if it takes the residual this far above both its last size and the weight's
   noise level. */
#define BLOW_UP 10.0

/* The data may not see a flat default image, so it holds no more than this share of their peak. */
#define MOST_FLAT_FLUX 0.2

enum {
    MOST_ROLLBACKS = 6,
    LOOK_EVERY = 3, /* rounds, for another term of the spectrum */
};

/* The result lasts until the next fetch or round. */
static const float *fetch(const vic_fit *fit, vic_view image) {
    vic_download(fit->descent.device, fit->exact.image, image, fit->descent.pixels);
    return fit->exact.image;
}

static void fetch_in_jy(const vic_fit *fit, float *to, vic_view image) {
    vic_download(fit->descent.device, to, image, fit->descent.pixels);
    vic_multiply(to, fit->descent.pixels, fit->descent.unit);
}

static void upload_from_jy(const vic_fit *fit, vic_view to, const float *image) {
    const vic_descent *d = &fit->descent;
    vic_upload(d->device, to, image, d->pixels);
    vic_descent_combine(d, to, (float)(1 / d->unit), to, 0, to);
}

static bool descends_exactly(const vic_fit *fit) {
    return fit->descent.solver.exact && !fit->exact.is_quick;
}

/* The rms of a - b where there are data. */
static double distance(const vic_fit *fit, vic_view a, vic_view b) {
    const vic_descent *d = &fit->descent;
    double norm = vic_descent_combine(d, d->solver.direction, 1, a, -1, b);
    if (!fit->problem->observed)
        return norm / sqrt((double)d->pixels);
    return vic_robust_sigma_within(fetch(fit, d->solver.direction), fit->problem->observed,
                                   d->pixels);
}

static void measure_residual(vic_fit *fit) {
    const vic_problem *p = fit->problem;
    const float *residual = fetch(fit, fit->residual);
    float peak = 0, hole = 0;
    double squares = 0, count = 0;
    for (size_t i = 0; i < fit->descent.pixels; i++) {
        if (p->observed && !p->observed[i])
            continue;
        if (!p->mask || p->mask[i])
            peak = VIC_MAX(peak, fabsf(residual[i]));
        hole = VIC_MIN(hole, residual[i]);
        squares += (double)residual[i] * residual[i];
        count++;
    }
    fit->peak = peak;
    fit->hole = -hole;
    fit->rms = sqrt(squares / fmax(count, 1));
    fit->level = vic_robust_sigma_within(residual, p->observed, fit->descent.pixels);
}

/* Makes the dirty image one under which x has the problem's residual. */
static void anchor(vic_fit *fit) {
    const vic_descent *d = &fit->descent;
    upload_from_jy(fit, fit->anchor, fit->problem->residual);
    vic_copy(d->device, 1, fit->residual, fit->anchor, d->pixels);
    vic_respond(&d->solver, 1, d->x, d->dirty);
    vic_descent_combine(d, d->dirty, 1, d->dirty, 1, fit->anchor);
    fit->is_exact = true;
}

/* Brings the residual and the problem's model up to date with x. */
static void follow_image(vic_fit *fit) {
    const vic_descent *d = &fit->descent;
    vic_view fresh = d->solver.response;
    vic_respond(&d->solver, 1, d->x, fresh);
    vic_descent_combine(d, fresh, 1, d->dirty, -1, fresh);
    fit->residual_change = distance(fit, fresh, fit->residual);
    vic_copy(d->device, 1, fit->residual, fresh, d->pixels);
    fetch_in_jy(fit, fit->problem->model, d->x);
    fit->is_exact = false;
}

vic_status vic_fit_init(vic_fit *fit, vic_device *device, const vic_problem *problem,
                        vic_prior prior, double unit, double flat, vic_outcome *outcome,
                        vic_error *error) {
    size_t pixels = vic_pixel_count(problem->geometry);
    *fit = (vic_fit){
        .problem = problem,
        .outcome = outcome,
        .exact = {.problem = problem,
                  .is_quick = problem->quick_response,
                  .image = VIC_NEW(float, pixels)},
                  .residual = vic_make_view(device, 1, pixels),
                  .anchor = vic_make_view(device, 1, pixels),
                  .drift_gain = fmin(problem->corner_phase_error / 2, 0.99 * MOST_DRIFT_GAIN),
                  .spectral = problem->follow_spectrum ? VIC_NEW_ZEROED(float, pixels) : NULL,
                  };
    if (!fit->exact.image || !fit->residual.buffer || !fit->anchor.buffer ||
        (problem->follow_spectrum && !fit->spectral))
        return VIC_OUT_OF_MEMORY(error);
    VIC_TRY(vic_descent_init(&fit->descent, device, problem, prior, unit, error));
    if (fit->exact.is_quick)
        fit->descent.solver.exact = &fit->exact;
    anchor(fit);
    if (prior.kind == VIC_PRIOR_ENTROPY) {
        double peak = fmax(vic_peak(fetch(fit, fit->descent.dirty), pixels), 1);
        vic_descent_set_default(&fit->descent, problem->primary_beam,
                                fmin(flat, MOST_FLAT_FLUX * peak / (double)pixels),
                                fit->exact.image);
    }
    vic_descent_restart(&fit->descent, fit->descent.x);
    follow_image(fit);
    measure_residual(fit);
    return VIC_OK;
}

void vic_fit_clear(vic_fit *fit) {
    free(fit->exact.image);
    free(fit->spectral);
}

static vic_status major_cycle(vic_fit *fit, vic_error *error) {
    const vic_problem *p = fit->problem;
    const vic_descent *d = &fit->descent;
    double change = distance(fit, fit->residual, fit->anchor);
    VIC_TRY(p->exact_residual(p->context, p->model, p->residual, error));
    upload_from_jy(fit, d->solver.response, p->residual);
    double drift = distance(fit, d->solver.response, fit->residual);
    /* A change at the noise level tells of rounding, not of the w-term. */
    fit->drift_gain = fmax(drift / fmax(change, 1), fit->drift_gain / 2);
    fit->residual_change = fmax(fit->residual_change, drift);
    anchor(fit);
    return VIC_OK;
}

static vic_status roll_back(vic_fit *fit, vic_error *error) {
    if (++fit->outcome->rollbacks > MOST_ROLLBACKS)
        return VIC_FAIL(error, VIC_DIVERGED,
                        "the solver diverged on these data; try --deconvolver multiscale");
    vic_descent_restart(&fit->descent, fit->descent.before);
    follow_image(fit);
    if (fit->problem->exact_residual)
        VIC_TRY(major_cycle(fit, error));
    fit->image_change = fit->residual_change = INFINITY;
    return VIC_OK;
}

static vic_status follow_spectrum(vic_fit *fit, double noise, bool is_settled, vic_error *error) {
    const vic_problem *p = fit->problem;
    const vic_descent *d = &fit->descent;
    float *change = fit->exact.image;
    vic_spectrum_step step = {
        .model = p->model,
        .noise = noise * d->unit,
        .is_settled = is_settled,
        .keeps_terms = fit->outcome->cycles % (is_settled ? 3 * LOOK_EVERY : LOOK_EVERY) != 1,
        .distrusts_psf = descends_exactly(fit),
        .response = change};
    int terms = 1;
    VIC_TRY(p->follow_spectrum(p->context, &step, &terms, error));
    if (terms == 1)
        return VIC_OK;
    for (size_t i = 0; i < d->pixels; i++) {
        change[i] -= fit->spectral[i];
        fit->spectral[i] += change[i];
    }
    upload_from_jy(fit, d->solver.response, change);
    vic_descent_combine(d, d->dirty, 1, d->dirty, -1, d->solver.response);
    return VIC_OK;
}

/* The PSF's gaps in the uv plane are not where an off-centre source has them, and the descent
   magnifies whatever falls into them. If that shows, it goes on without the PSF. */
static vic_status check_drift(vic_fit *fit, double noise, vic_error *error) {
    if (!fit->problem->exact_residual || descends_exactly(fit))
        return VIC_OK;
    double expected = fit->drift_gain * distance(fit, fit->residual, fit->anchor);
    if (expected < TOLERATED_DRIFT * noise && fit->outcome->cycles > 1)
        return VIC_OK;
    VIC_TRY(major_cycle(fit, error));
    if (fit->drift_gain < MOST_DRIFT_GAIN)
        return VIC_OK;
    vic_note(fit->problem->progress,
             "the PSF varies too much over this field, so every iteration goes back to the "
             "visibilities; --deconvolver multiscale is quicker");
    fit->descent.solver.exact = &fit->exact;
    fit->exact.is_quick = false;
    return roll_back(fit, error);
}

vic_status vic_fit_round(vic_fit *fit, vic_descent_round round, double noise, bool is_settled,
                         vic_error *error) {
    vic_descent *d = &fit->descent;
    double sound = BLOW_UP * fmax(fmax(fit->rms, fit->peak), fmax(noise, round.weight));
    if (fit->spectral && fit->outcome->cycles)
        VIC_TRY(follow_spectrum(fit, noise, is_settled, error));
    vic_descend(d, round);
    fit->outcome->iterations += round.iterations;
    fit->outcome->cycles++;
    double size = vic_descent_combine(d, d->solver.response, 1, d->x, 0, d->x);
    fit->image_change =
        vic_descent_combine(d, d->solver.response, 1, d->x, -1, d->before) / fmax(size, noise);
    follow_image(fit);
    VIC_TRY(d->device->finish(d->device, error));
    VIC_TRY(vic_exact_operator_status(&fit->exact, error));
    if (fit->residual_change < sound || (d->prior.total_flux > 0 && isfinite(size)))
        VIC_TRY(check_drift(fit, noise, error));
    else {
        d->caution *= 2;
        VIC_TRY(roll_back(fit, error));
    }
    measure_residual(fit);
    return VIC_OK;
}

bool vic_fit_free_lobes(vic_fit *fit, double least) {
    const vic_descent *d = &fit->descent;
    vic_geometry g = fit->problem->geometry;
    vic_download(d->device, fit->exact.image, d->lowest, d->pixels);
    size_t freed =
        vic_free_lobes(fit->problem->model, g.nx, g.ny, least * d->unit, fit->exact.image);
    vic_upload(d->device, d->lowest, fit->exact.image, d->pixels);
    return freed > 0;
}

void vic_fit_return_to(vic_fit *fit, const float *model) {
    const vic_descent *d = &fit->descent;
    vic_descent_bound(d);
    upload_from_jy(fit, d->x, model);
    vic_descent_restart(d, d->x);
    follow_image(fit);
    measure_residual(fit);
}

vic_status vic_fit_verify(vic_fit *fit, vic_error *error) {
    fit->residual_change = 0;
    if (!fit->problem->exact_residual)
        fetch_in_jy(fit, fit->problem->residual, fit->residual);
    else if (!fit->is_exact)
        VIC_TRY(major_cycle(fit, error));
    measure_residual(fit);
    return VIC_OK;
}
