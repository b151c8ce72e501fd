#include "tests/unit/mcmc/trial.h"

#include <stdlib.h>
#include <string.h>

static double psf_along(const trial *t, int lag) {
    return lag == 0 ? 1 : abs(lag) == 1 ? t->side / (1 + t->side * t->side) : 0;
}

trial *trial_create(double side, vic_sampler sampler, double weight) {
    trial *t = VIC_NEW_ZEROED(trial, 1);
    t->side = side;
    for (int y = 0; y < 2 * NY; y++)
        for (int x = 0; x < 2 * NX; x++)
            t->psf[y * 2 * NX + x] = (float)(psf_along(t, x - NX) * psf_along(t, y - NY));
    t->settings = (vic_mcmc_settings){.sampler = sampler,
                                      .dictionary = {DB2, 2},
                                      .weight = weight,
                                      .chains = 4,
                                      .burn_in = 1024,
                                      .goal = {.rhat = 1.05f, .ess = 200},
                                      .credible_level = 0.9};
    t->checkpoint.interval = INFINITY;
    t->problem = (vic_problem){.geometry = {NX, NY, VIC_ARCSEC, VIC_ARCSEC},
                               .psf = t->psf,
                               .noise = 1,
                               .noise_is_known = true,
                               .model = t->mean,
                               .residual = t->residual};
    return t;
}

void trial_free(trial *t) {
    if (t)
        vic_findings_clear(&t->findings);
    free(t);
}

double trial_coupling(const trial *t, int i, int j) {
    return psf_along(t, i % NX - j % NX) * psf_along(t, i / NX - j / NX);
}

void trial_observe(trial *t, const float *sky, uint64_t seed) {
    VIC_AUTO float *white = random_floats((size_t)(NX + 1) * (NY + 1), seed);
    for (int i = 0; i < PIXELS; i++) {
        const float *z = white + i + i / NX;
        double sum =
            (z[0] + t->side * (z[1] + z[NX + 1] + t->side * z[NX + 2])) / (1 + t->side * t->side);
        for (int j = 0; j < PIXELS; j++)
            sum += trial_coupling(t, i, j) * sky[j];
        t->dirty[i] = (float)sum;
    }
}

vic_status trial_run(trial *t, vic_error *error) {
    memset(t->mean, 0, sizeof t->mean);
    memcpy(t->residual, t->dirty, sizeof t->dirty);
    vic_findings_clear(&t->findings);
    t->outcome = (vic_outcome){0};
    return vic_mcmc(&t->settings, t->checkpoint, &t->problem, &t->outcome, &t->findings,
                    &t->diagnostics, error);
}

const float *trial_map(const trial *t, const char *name) {
    return vic_find_map(&t->findings, name)->pixels;
}
