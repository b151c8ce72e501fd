#include "mcmc/burn_in.h"

#include <stdlib.h>
#include <string.h>

#include "base/statistics.h"
#include "mcmc/weights.h"

enum {
    DRAWS = VIC_ROUND_ITERATIONS / VIC_KINETIC_CYCLE, /* in a round */
    DRIFT_ROUNDS = 64,
};

#define DATA_STIFFNESS 2.4 /* the data's share of VIC_STIFFNESS */
#define KICK 0.3f          /* the rms change of a pixel's momentum in a step, at most */
#define FRICTION 0.25f     /* the momentum lost while a pixel crosses its own spread */
#define COOLING 40.0f      /* and in a step, over the sixth power of the kick */
#define SMOOTH_FORCE 2.5f  /* the data's is 1, give or take, and heats nothing */
#define FIRST_INERTIA 0.6f
#define ACCEPTANCE 0.5

/* The least coefficient that the prior expects, times the PSF's gain: at first, and once the chains
   have spoken. A signed sky has no pedestal to keep low, and mixes faster with longer steps. */
#define FIRST_SIZE 3.0
#define LEAST_SIZE 0.5
#define LEAST_SIGNED_SIZE 6.0

/* Over the chains and a round's draws. */
typedef struct {
    float *means, *variances; /* of the deviations */
    float *forces;            /* the gradient's mean square */
    float *sizes;             /* of the coefficients */
    float *origin, *scratch;
} round_sums;

static void free_sums(round_sums *s) {
    free(s->means);
}

#define AUTO_SUMS __attribute__((cleanup(free_sums))) round_sums

static bool make_sums(const vic_run *run, round_sums *s) {
    size_t pixels = run->posterior.pixels, coefficients = run->posterior.coefficients;
    int scratch_planes = VIC_MAX(run->settings->chains, 3);
    s->means = VIC_NEW_ZEROED(float, 3 * pixels + (2 + scratch_planes) * coefficients);
    if (!s->means)
        return false;
    s->variances = s->means + pixels;
    s->forces = s->variances + pixels;
    s->sizes = s->forces + pixels;
    s->origin = s->sizes + coefficients;
    s->scratch = s->origin + coefficients;
    const vic_walkers *w = vic_ensemble_walkers(run->ensemble);
    vic_download(w->device, s->origin, w->origin, coefficients);
    return true;
}

/* The variances are mean squares until the round ends. */
static void add_draws(const vic_run *run, const round_sums *s) {
    const vic_posterior *p = &run->posterior;
    int chains = run->settings->chains;
    float share = 1.0f / (float)(DRAWS * chains);
    vic_ensemble_get(run->ensemble, VIC_DEVIATIONS, run->deviations);
    vic_ensemble_get(run->ensemble, VIC_GRADIENTS, s->scratch);
    for (int chain = 0; chain < chains; chain++) {
        const float *d = run->deviations + chain * p->pixels, *g = s->scratch + chain * p->pixels;
#pragma omp simd
        for (size_t i = 0; i < p->pixels; i++) {
            s->means[i] += share * d[i];
            s->variances[i] += share * d[i] * d[i];
            s->forces[i] += share * g[i] * g[i];
        }
    }
    vic_ensemble_get(run->ensemble, VIC_COEFFICIENTS, s->scratch);
    for (int chain = 0; chain < chains; chain++) {
        const float *c = s->scratch + chain * p->coefficients;
        for (size_t i = 0; i < p->coefficients; i++)
            s->sizes[i] += share * vic_size_of(p->prior, s->origin[i] + c[i]);
    }
}

static vic_status take_round(const vic_run *run, const round_sums *s, vic_error *error) {
    long done = (long)run->numbers->rounds * VIC_ROUND_ITERATIONS;
    for (int k = 0; k < DRAWS; k++, done += VIC_KINETIC_CYCLE) {
        double potentials[VIC_MAX_CHAINS];
        VIC_TRY(vic_move_chains(run, VIC_SAMPLER_KINETIC, true, done, VIC_KINETIC_CYCLE, potentials,
                                error));
        add_draws(run, s);
    }
    for (size_t i = 0; i < run->posterior.pixels; i++)
        s->variances[i] = fmaxf(s->variances[i] - s->means[i] * s->means[i], 0);
    return VIC_OK;
}

static void learn_prior(const vic_run *run, const round_sums *s) {
    const vic_posterior *p = &run->posterior;
    const vic_walkers *w = vic_ensemble_walkers(run->ensemble);
    vic_pooling pooling = run->settings->pooling;
    float *residual = s->origin; /* which has served */
    memcpy(residual, s->means, p->pixels * sizeof *residual);
    vic_walkers_respond(w, residual);
    for (size_t i = 0; i < p->pixels; i++)
        residual[i] = p->residual[i] - residual[i];
    vic_round_sky sky = {s->means, s->variances, residual, run->numbers->psf_gain};
    /* No chain has this number. */
    vic_random_key key = {run->settings->seed, UINT32_MAX,
                          (uint32_t)run->numbers->rounds * VIC_ROUND_ITERATIONS};
    float *textures = pooling == VIC_POOL_LOCAL ? s->scratch : NULL;
    if (textures)
        vic_find_textures(p, w, sky, key, textures, s->scratch + p->coefficients);
    double least = p->positive ? LEAST_SIZE : LEAST_SIGNED_SIZE;
    vic_fit_weights(p, pooling, least / sky.psf_gain, textures, s->sizes);
    if (p->positive && pooling == VIC_POOL_LOCAL)
        vic_fit_tilts(p, w, sky, s->scratch);
}

/* The gradient's mean square is the mean curvature, that of the prior's corners and of the wall
   included. The data's curvature is not diagonal, so all the pixels share one allowance for it. */
static void set_steps(const vic_run *run, const float *forces) {
    const vic_posterior *p = &run->posterior;
    vic_run_numbers *n = run->numbers;
    for (size_t i = 0; i < p->pixels; i++) {
        float curvature = fmaxf(forces[i], p->tilts[i] * p->tilts[i]) / (KICK * KICK);
        p->steps[i] = vic_is_free(p, i) ? 1 / sqrtf(n->data_stiffness + curvature) : 0;
    }
    double excess =
        vic_walkers_stiffness(vic_ensemble_walkers(run->ensemble), p->steps) / DATA_STIFFNESS;
    if (excess > 1)
        vic_multiply(p->steps, p->pixels, 1 / sqrt(excess));
    n->data_stiffness = (float)fmax(n->data_stiffness * fmax(excess, 0.5), 1 / DATA_STIFFNESS);
}

/* A pixel with far to go must keep its momentum. One that is kicked hard must lose it however far
   it goes: a step that meets a corner or the wall adds energy, which would widen its spread. */
static void set_inertia(const vic_posterior *p, const float *variances, const float *forces) {
    for (size_t i = 0; i < p->pixels; i++) {
        float step = p->steps[i], squared_kick = step * step * fmaxf(forces[i] - SMOOTH_FORCE, 0);
        float friction = FRICTION * step / sqrtf(variances[i] + 1e-24f) +
                         COOLING * squared_kick * squared_kick * squared_kick;
        p->inertia[i] = expf(-friction * VIC_KINETIC_CYCLE / 2);
    }
}

static void adopt_residual(const vic_run *run) {
    const vic_posterior *p = &run->posterior;
    for (size_t i = 0; i < p->pixels; i++)
        p->residual[i] = run->problem->residual[i] / run->numbers->noise;
}

/* To the round's mean; the chains stay where they are. With a w-term this is a major cycle. */
static vic_status move_centre(const vic_run *run, const round_sums *s, vic_error *error) {
    const vic_posterior *p = &run->posterior;
    float *shift = s->means;
    /* A shift that the centre's floats hold exactly keeps the residual true to it. */
    for (size_t i = 0; i < p->pixels; i++) {
        float moved = p->centre[i] + shift[i];
        s->scratch[i] = shift[i] = moved - p->centre[i];
    }
    VIC_TRY(vic_set_model(run, s->scratch, error));
    adopt_residual(run);
    for (size_t i = 0; i < p->pixels; i++)
        p->centre[i] += shift[i];
    for (int chain = 0; chain < run->settings->chains; chain++)
        for (size_t i = 0; i < p->pixels; i++)
            run->deviations[chain * p->pixels + i] -= shift[i];
    vic_ensemble_set(run->ensemble, VIC_DEVIATIONS, run->deviations);
    return VIC_OK;
}

static void set_first_weights(const vic_run *run, const round_sums *s) {
    const vic_posterior *p = &run->posterior;
    for (size_t i = 0; i < p->coefficients; i++) {
        p->weights[i] = (float)run->settings->weight;
        s->sizes[i] = vic_size_of(p->prior, s->origin[i]);
    }
    if (!run->settings->weight)
        vic_fit_weights(p, run->settings->pooling, FIRST_SIZE / run->numbers->psf_gain, NULL,
                        s->sizes);
}

vic_status vic_begin_burn_in(vic_run *run, double noise, vic_error *error) {
    const vic_posterior *p = &run->posterior;
    vic_run_numbers *n = run->numbers;
    n->noise = (float)noise;
    for (size_t i = 0; i < p->pixels; i++) {
        float start = run->problem->model[i] / n->noise;
        p->centre[i] = p->positive ? fmaxf(start, 0) : start;
        p->inertia[i] = FIRST_INERTIA;
        p->steps[i] = 1;
    }
    adopt_residual(run);
    n->psf_gain = (float)vic_walkers_stiffness(vic_ensemble_walkers(run->ensemble), p->steps);
    n->data_stiffness = (float)(n->psf_gain / DATA_STIFFNESS);
    vic_ensemble_load(run->ensemble, p);
    AUTO_SUMS s;
    if (!make_sums(run, &s))
        return VIC_OUT_OF_MEMORY(error);
    set_first_weights(run, &s);
    /* The data hold empty sky against the wall with a force of about the root of the gain. */
    float wall = p->positive ? 4 * n->psf_gain : 0;
    float heaviest = vic_peak(p->weights, p->coefficients);
    for (size_t i = 0; i < p->pixels; i++)
        s.forces[i] = heaviest * heaviest * (float)vic_basis_count(p->dictionary) + wall +
                      p->residual[i] * p->residual[i];
    set_steps(run, s.forces);
    vic_ensemble_load(run->ensemble, p);
    return VIC_OK;
}

/* Robbins and Monro's search for the time step at which half of P-MALA's moves are accepted. */
static vic_status tune_drift(const vic_run *run, vic_error *error) {
    long done = (long)run->numbers->rounds * VIC_ROUND_ITERATIONS;
    run->numbers->drift = (float)(1 / cbrt((double)run->posterior.pixels));
    for (int k = 0; k < DRIFT_ROUNDS; k++, done += DRAWS) {
        double potentials[VIC_MAX_CHAINS];
        VIC_TRY(vic_move_chains(run, VIC_SAMPLER_PMALA, true, done, DRAWS, potentials, error));
        double accepted = vic_ensemble_acceptance(run->ensemble) / (run->settings->chains * DRAWS);
        run->numbers->drift *= (float)exp(3 * (accepted - ACCEPTANCE) / sqrt(k + 1));
    }
    return VIC_OK;
}

/* Until now, the spreads have been mean squares. */
static vic_status end_burn_in(const vic_run *run, const float *forces, vic_error *error) {
    const vic_posterior *p = &run->posterior;
    set_inertia(p, run->spreads, forces);
    vic_ensemble_load(run->ensemble, p);
    run->numbers->widest = vic_peak(run->spreads, p->pixels);
    for (size_t i = 0; i < p->pixels; i++)
        run->spreads[i] = sqrtf(run->spreads[i]) + 1e-12f;
    return run->settings->sampler == VIC_SAMPLER_PMALA ? tune_drift(run, error) : VIC_OK;
}

/* The last quarter of the rounds learn nothing, so that the chains settle in the final posterior.
 */
vic_status vic_burn_in_round(vic_run *run, vic_error *error) {
    const vic_posterior *p = &run->posterior;
    AUTO_SUMS s;
    if (!make_sums(run, &s))
        return VIC_OUT_OF_MEMORY(error);
    VIC_TRY(take_round(run, &s, error));
    int round = (int)++run->numbers->rounds, count = vic_round_count(run->settings);
    int settling = count / 4, learning = count - settling;
    if (round > learning) {
        for (size_t i = 0; i < p->pixels; i++)
            run->spreads[i] += (s.variances[i] + s.means[i] * s.means[i]) / (float)settling;
        return round == count ? end_burn_in(run, s.forces, error) : VIC_OK;
    }
    if (round < learning && !run->settings->weight)
        learn_prior(run, &s);
    set_steps(run, s.forces);
    set_inertia(p, s.variances, s.forces);
    if (round == learning || (round & (round - 1)) == 0)
        VIC_TRY(move_centre(run, &s, error));
    vic_ensemble_load(run->ensemble, p);
    return VIC_OK;
}
