#include "diffusion/drift.h"

#include <limits.h>

/* The w-term's error is kept below this share of the residual. */
#define TOLERATED_DRIFT 0.05

/* Beyond this drift gain, major cycles converge too slowly, or not at all. */
#define MOST_DRIFT_GAIN 0.4
/* After the first steps the solves move little but the sources, and more can be borne. */
#define MOST_LATER_GAIN 0.8

enum {
    FIRST_STEPS = 2
};

double vic_first_drift_gain(const vic_problem *problem) {
    return fmin(problem->corner_phase_error / 2, 0.99 * MOST_DRIFT_GAIN);
}

/* How far the chain's residual is from the last exact one. */
static double distance_from_exact(const vic_search *s) {
    const vic_chains *c = s->chains;
    vic_chains_upload(c, c->d, s->problem->residual, s->noise);
    vic_chains_combine(c, 1, c->d, 1, c->d, -1, c->left);
    return vic_level_of(s, c->d);
}

/* Replaces the dirty image by one under which x has its exact residual. */
static vic_status major_cycle(vic_search *s, double change, vic_error *error) {
    const vic_chains *c = s->chains;
    const vic_problem *p = s->problem;
    vic_fetch_model(s);
    VIC_TRY(p->exact_residual(p->context, p->model, p->residual, error));
    /* A change at the noise level tells of rounding, not of the w-term. */
    s->drift_gain = fmax(distance_from_exact(s) / fmax(change, 1), s->drift_gain / 2);
    vic_chains_upload(c, c->left, p->residual, s->noise);
    vic_respond(&c->solver, 1, c->x, c->dirty);
    vic_chains_combine(c, 1, c->dirty, 1, c->dirty, 1, c->left);
    vic_measure_left(s);
    return VIC_OK;
}

vic_status vic_follow_solve(vic_search *s, bool exact, vic_error *error) {
    VIC_TRY(vic_exact_operator_status(s->exact, error));
    vic_measure_left(s);
    if (s->exact_steps_left && --s->exact_steps_left == 0) {
        vic_set_exact(s, false);
        VIC_TRY(major_cycle(s, INFINITY, error));
        s->drift_gain = MOST_DRIFT_GAIN;
        return VIC_OK;
    }
    /* A PSF that fits nothing changes nothing, so a wide field is always checked once. */
    exact |= s->outcome->iterations == 1 && s->drift_gain > TOLERATED_DRIFT;
    if (!s->problem->exact_residual || (s->exact_steps_left && !exact))
        return VIC_OK;
    double change = distance_from_exact(s);
    if (!exact && s->drift_gain * change < TOLERATED_DRIFT * fmax(1, s->left.level))
        return VIC_OK;
    return major_cycle(s, change, error);
}

bool vic_abandon_psf(vic_search *s) {
    if (s->exact_steps_left || s->drift_gain < (s->exact_steps ? MOST_LATER_GAIN : MOST_DRIFT_GAIN))
        return false;
    if (s->exact_steps)
        vic_note(
            s->problem->progress,
            "the PSF varies too much over this field, so vicddpm goes back to the visibilities in "
            "every iteration; --deconvolver multiscale is quicker");
    s->exact_steps = s->exact_steps ? INT_MAX : FIRST_STEPS;
    s->noise = s->first_noise;
    s->raises = 0;
    vic_start_afresh(s);
    return true;
}
