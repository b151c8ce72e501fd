/* A small problem with a noise of 1, and a run of mcmc on it. */
#ifndef VIC_TESTS_MCMC_TRIAL_H
#define VIC_TESTS_MCMC_TRIAL_H

#include "tests/support/testing.h"

#include "mcmc/mcmc.h"

enum {
    NX = 12,
    NY = 8,
    PIXELS = NX * NY,
    DB2 = 1 << 2,
};

typedef struct {
    float psf[4 * PIXELS], dirty[PIXELS], mean[PIXELS], residual[PIXELS];
    double side; /* the PSF is the autocorrelation of the taps 1, side along each axis */
    vic_mcmc_settings settings;
    vic_mcmc_checkpoint checkpoint;
    vic_problem problem;
    vic_outcome outcome;
    vic_findings findings;
    vic_mcmc_diagnostics diagnostics;
} trial;

/* With a fixed weight, a signed sky, and a dirty image of zeros. */
trial *trial_create(double side, vic_sampler sampler, double weight);
void trial_free(trial *t);
VIC_DEFINE_AUTO(trial)

double trial_coupling(const trial *t, int i, int j); /* an element of H */

/* Makes the dirty image that of `sky`, with noise whose covariance is H. */
void trial_observe(trial *t, const float *sky, uint64_t seed);

vic_status trial_run(trial *t, vic_error *error);
const float *trial_map(const trial *t, const char *name);

#endif
