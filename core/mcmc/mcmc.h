/* The posterior's mean and error bars, from Markov chains (docs/mcmc.md). With x in units of the
   noise, and c = Psi' x its coefficients in a dictionary, the chains sample exp(-U):

       U(x) = x' H x / 2 - dirty' x + sum of weight |c|, or of (weight c)^2 / 2, + tilt' x,

   for x that is 0 outside the mask, and perhaps never negative. The weights, tilts and step lengths
   are learnt in burn-in, and then held. */
#ifndef VIC_MCMC_MCMC_H
#define VIC_MCMC_MCMC_H

#include "measure/deconvolver.h"
#include "wavelet/dictionary.h"

enum {
    VIC_MAX_CHAINS = 64,
};

typedef enum {
    VIC_SAMPLER_KINETIC,
    VIC_SAMPLER_PMALA,
    VIC_SAMPLER_MYULA,
    VIC_SAMPLER_SKROCK,
    VIC_SAMPLER_GIBBS, /* not for a positive sky */
} vic_sampler;

typedef enum {
    VIC_PRIOR_LAPLACE,
    VIC_PRIOR_GAUSSIAN,
} vic_coefficient_prior;

/* Which coefficients share a weight. */
typedef enum {
    VIC_POOL_LOCAL, /* neighbours in a band */
    VIC_POOL_BAND,
    VIC_POOL_ALL,
} vic_pooling;

/* The worst of everything that is watched, after so many iterations. */
typedef struct {
    float iterations, rhat, ess;
} vic_mcmc_check;

static inline bool vic_passes(vic_mcmc_check check, vic_mcmc_check goal) {
    return check.rhat <= goal.rhat && check.ess >= goal.ess;
}

typedef struct {
    vic_sampler sampler;
    vic_coefficient_prior prior;
    vic_dictionary dictionary;
    vic_pooling pooling;
    double weight; /* of every coefficient; 0 learns them */
    bool positive; /* unless the problem is signed */
    int chains;    /* at least 2 */
    uint64_t seed;
    long burn_in; /* iterations of each chain */

    /* The chains stop when every pixel, the total flux and U meet both tests, or else at the limit
       on each one's iterations after burn-in, where 0 stands for one that suits the sampler. */
    vic_mcmc_check goal;
    long most_iterations;

    int sample_count;
    double credible_level; /* of the intervals and of the threshold on U, such as 0.9 */
} vic_mcmc_settings;

/* A file from which a run goes on exactly as it would have. One of another run is not used, and
   one that has served is removed. */
typedef struct {
    const char *path; /* NULL keeps none */
    double interval;  /* seconds; it is also written if the run is cancelled or does not converge */
} vic_mcmc_checkpoint;

/* What is watched beside the pixels. */
enum {
    VIC_TRACE_POTENTIAL,
    VIC_TRACE_FLUX,
    VIC_TRACE_COUNT,
};

enum {
    VIC_TRACE_LENGTH = 512,
    VIC_MOST_CHECKS = 128,
};

/* How the chains went after burn-in. Holds no pointers. */
typedef struct {
    int chains, length;
    double spacing; /* iterations between a trace's points */
    float traces[VIC_TRACE_COUNT][VIC_MAX_CHAINS][VIC_TRACE_LENGTH]; /* U less its mean; Jy */
    int check_count;
    vic_mcmc_check checks[VIC_MOST_CHECKS], last, goal;
} vic_mcmc_diagnostics;

/* Leaves the mean and its exact residual in `problem`. Finds the maps std, lower, upper, ess and
   samples, and the figures that docs/mcmc.md lists. Under an empty mask it finds nothing. All ranks
   get the same, and the first writes the checkpoint. */
vic_status vic_mcmc(const vic_mcmc_settings *settings, vic_mcmc_checkpoint checkpoint,
                    const vic_problem *problem, vic_outcome *outcome, vic_findings *findings,
                    vic_mcmc_diagnostics *diagnostics, vic_error *error);

/* A deconvolver's traits, without its function and settings. */
vic_deconvolver vic_mcmc_traits(const vic_mcmc_settings *settings);

#endif
