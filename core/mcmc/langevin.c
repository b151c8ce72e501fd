/* The samplers that follow the gradient of the potential's Moreau envelope. Positivity mirrors a
   pixel at 0, which is the same as sampling U(|x|), and so needs no penalty. */
#include "mcmc/moves.h"

enum {
    STAGES = 10, /* SK-ROCK's */
};

#define DAMPING 0.05 /* SK-ROCK's eta */
/* Of its longest stable step, at which the best-measured modes would lose 80% of their variance. */
#define REACH 0.25
#define EULER_DRIFT (0.98 / VIC_STIFFNESS)

static void leap(const vic_walkers *w, bool renews) {
    vic_walkers_differentiate(w);
    VIC_MAP_PIXELS(w, mcmc_leap,
                   {w->d, w->momentum, w->gradient, w->noise, w->step, w->centre, w->inertia},
                   .constants = {renews, w->wall});
}

static void coast(const void *walkers) {
    leap(walkers, false);
}

/* The momentum is renewed as each cycle begins, and at a random time in its middle half: a mode
   that swung in time with the renewals would never gain or lose energy. All the chains share the
   time. */
static int second_renewal(const vic_move *move, int iteration) {
    vic_random_key key = move->key;
    key.step += VIC_KEYS_PER_ITERATION * (iteration - iteration % VIC_KINETIC_CYCLE) + 1;
    return (int)(VIC_KINETIC_CYCLE * (0.25 + 0.5 * vic_random_uniform(key, 0)));
}

/* Underdamped Langevin dynamics, split as BAOAB, whose positions are exact for a Gaussian at any
   stable step. It crosses n step lengths in n iterations, where the others take n^2. */
void vic_move_kinetic(const vic_walkers *w, const vic_move *move) {
    for (int k = 0; k < move->iterations; k++)
        if (k % VIC_KINETIC_CYCLE == 0 || k % VIC_KINETIC_CYCLE == second_renewal(move, k)) {
            vic_walkers_draw(w, w->noise, vic_key_of(w, move, k, 0));
            leap(w, true);
        } else {
            w->device->repeat(w->device, coast, w, sizeof *w);
        }
}

/* It has no use for an earlier point, and spends the response in its place. */
static void euler_step(const vic_walkers *w, double drift, vic_random_key key) {
    vic_walkers_draw(w, w->noise, key);
    VIC_MAP_PIXELS(w, mcmc_stage, {w->d, w->response, w->gradient, w->noise, w->step, w->centre},
                   .constants = {(float)drift, (float)sqrt(2 * drift), w->wall});
}

void vic_move_myula(const vic_walkers *w, const vic_move *move) {
    for (int k = 0; k < move->iterations; k++) {
        vic_walkers_differentiate(w);
        euler_step(w, EULER_DRIFT, vic_key_of(w, move, k, 0));
    }
}

/* The momentum's place holds the earlier point. */
static void stage(const vic_walkers *w, double drift, double jitter, double back, bool holds) {
    VIC_MAP_PIXELS(w, mcmc_stage, {w->d, w->momentum, w->gradient, w->noise, w->step, w->centre},
                   .constants = {(float)drift, (float)jitter, w->wall, (float)back, holds});
}

void vic_move_skrock(const vic_walkers *w, const vic_move *move) {
    double w0 = 1 + DAMPING / (STAGES * STAGES), angle = acosh(w0);
    double w1 = sinh(angle) / (STAGES * tanh(STAGES * angle));
    double drift = REACH * EULER_DRIFT * (pow(STAGES - 0.5, 2) * (2 - 4 * DAMPING / 3) - 1.5);
    for (int k = 0; k < move->iterations; k++) {
        vic_walkers_draw(w, w->noise, vic_key_of(w, move, k, 0));
        stage(w, 0, STAGES * w1 / 2 * sqrt(2 * drift), 0, false);
        vic_walkers_differentiate(w);
        stage(w, w1 / w0 * drift, 0, 1 - 2 / w0, true);
        for (int j = 2; j <= STAGES; j++) {
            double ratio = cosh((j - 1) * angle) / cosh(j * angle);
            vic_walkers_differentiate(w);
            stage(w, 2 * w1 * ratio * drift, 0, 1 - 2 * w0 * ratio, false);
        }
    }
}

/* MYULA's step, and then Metropolis's test on the unsmoothed potential. */
void vic_move_pmala(const vic_walkers *w, const vic_move *move) {
    const vic_view proposed[] = {w->d, w->response, w->gradient, w->c};
    const vic_view old[] = {w->momentum, w->spare[0], w->spare[1], w->spare_c};
    const size_t counts[] = {w->pixels, w->pixels, w->pixels, w->coefficients};
    vic_fill(w->device, w->count, w->verdict, 0, 2);
    vic_walkers_differentiate(w);
    for (size_t j = 0; j < VIC_COUNT(old); j++)
        vic_copy(w->device, w->count, old[j], proposed[j], counts[j]);
    for (int k = 0; k < move->iterations; k++) {
        euler_step(w, move->drift, vic_key_of(w, move, k, 0));
        vic_walkers_differentiate(w);
        VIC_MAP_PIXELS(w, mcmc_odds,
                       {w->d, w->response, w->gradient, old[0], old[1], old[2], w->step, w->centre,
                        w->residual},
                       .constants = {(float)move->drift, w->wall}, .sum = VIC_MISFIT_REGISTER);
        VIC_MAP_COEFFICIENTS(w, mcmc_penalty, {w->c, old[3], w->origin, w->weight},
                             .constants = {w->is_gaussian, 1}, .sum = VIC_PENALTY_REGISTER);
        VIC_MAP(w->device, w->count, 1, w->registers, mcmc_decide, {w->verdict},
                .scalars = {VIC_MISFIT_REGISTER, VIC_PENALTY_REGISTER},
                .key = vic_key_of(w, move, k, 1));
        for (size_t j = 0; j < VIC_COUNT(old); j++)
            VIC_MAP(w->device, w->count, counts[j], NULL, mcmc_keep,
                    {proposed[j], old[j], w->verdict});
    }
}
