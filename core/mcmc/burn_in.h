/* Burn-in: rounds of the kinetic sampler, after each of which the weights, the steps and the centre
   are brought up to date. So every sampler starts on the same posterior, and within it. */
#ifndef VIC_MCMC_BURN_IN_H
#define VIC_MCMC_BURN_IN_H

#include "mcmc/run.h"

enum {
    VIC_ROUND_ITERATIONS = 128,
    VIC_LEAST_BURN_IN = 8 * VIC_ROUND_ITERATIONS,
};

static inline int vic_round_count(const vic_mcmc_settings *settings) {
    return (int)VIC_CEIL_DIV(settings->burn_in, VIC_ROUND_ITERATIONS);
}

/* Puts the chains on the problem's model, whose residual has this noise. */
vic_status vic_begin_burn_in(vic_run *run, double noise, vic_error *error);

vic_status vic_burn_in_round(vic_run *run, vic_error *error);

#endif
