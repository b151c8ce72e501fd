/* Means, variances and convergence of many quantities over several chains, in bounded memory. Each
   chain's draws are summed in batches, and when all the batches are full, neighbours merge. */
#ifndef VIC_MCMC_MOMENTS_H
#define VIC_MCMC_MOMENTS_H

#include <stdbool.h>
#include <stddef.h>

enum {
    VIC_BATCHES = 16,
    VIC_LEAST_DRAWS = 32, /* from each chain, for a verdict */
};

typedef struct {
    int chains;
    size_t count;
    float *sums; /* the caller's: vic_moments_floats, and zeros at first */
} vic_moments;

static inline size_t vic_moments_floats(int chains, size_t count) {
    return (size_t)2 * VIC_BATCHES * chains * count;
}

/* Adds a chain's draw, which counts from 0. Sums are floats, so values should lie about 0. */
void vic_moments_add(const vic_moments *moments, int chain, long draw, const float *values);

/* Whether so many draws from each chain fill two equal halves of whole batches. */
bool vic_moments_are_whole(long draws);

/* Over all the chains, after at least VIC_LEAST_DRAWS from each. */
typedef struct {
    double mean, sd;
    double rhat; /* Gelman and Rubin's, with each chain split in two; 1 for a constant */
    double ess;  /* the effective sample size, from the batches' means; at most the draws in all */
} vic_marginal;

vic_marginal vic_moments_of(const vic_moments *moments, long draws, size_t quantity);

#endif
