/* The whole state of a run: with the problem and the settings, its arrays fix all that follows. */
#ifndef VIC_MCMC_RUN_H
#define VIC_MCMC_RUN_H

#include "mcmc/ensemble.h"
#include "mcmc/histogram.h"
#include "mcmc/moments.h"
#include "mcmc/thinned.h"

/* All floats, so that it is stored as an array. Counts stay below 2^24. */
typedef struct {
    float rounds, draws;           /* of burn-in, and from each chain after it */
    float noise;                   /* Jy/beam: the unit of the images */
    float data_stiffness;          /* the data's share of 1 / step^2 */
    float drift, psf_gain, widest; /* as in vic_move */
    float usual_potential;         /* the first draw's, which the sums are taken about */
    float acceptance;              /* P-MALA's, over all the draws */
    float check_count;
    vic_mcmc_check checks[VIC_MOST_CHECKS];
} vic_run_numbers;

typedef struct {
    const char *name;
    float *values;
    size_t count;
} vic_run_array;

enum {
    VIC_MOST_RUN_ARRAYS = 20
};

typedef struct {
    const vic_mcmc_settings *settings;
    const vic_problem *problem;
    vic_posterior posterior;
    vic_ensemble *ensemble;
    vic_run_numbers *numbers;
    float *deviations, *momenta; /* of all the chains, as last fetched */
    float *spreads;              /* of the pixels, from burn-in */
    vic_moments pixel_moments, trace_moments;
    vic_histograms histograms;
    vic_thinned samples, traces;

    /* It owns these, which are all of the above. */
    vic_run_array arrays[VIC_MOST_RUN_ARRAYS];
    int array_count;
} vic_run;

/* Whether `condition` holds on any rank. All must call it. */
static inline bool vic_any_rank(vic_ranks ranks, bool condition) {
    float votes = condition;
    vic_sum_over_ranks(ranks, &votes, 1);
    return votes > 0;
}

/* All the arrays start as zeros. NULL if out of memory. */
vic_run *vic_run_create(const vic_mcmc_settings *settings, const vic_problem *problem);
void vic_run_free(vic_run *run);
VIC_DEFINE_AUTO(vic_run)

/* Takes the iterations that follow `done` others, in burn-in or after it. Gives each chain's U less
   the centre's, and fails if one has run away. */
vic_status vic_move_chains(const vic_run *run, vic_sampler sampler, bool burning_in, long done,
                           int iterations, double potentials[VIC_MAX_CHAINS], vic_error *error);

/* Makes centre + `shift` the problem's model, and gives it its exact residual there. `shift` is
   spent. */
vic_status vic_set_model(const vic_run *run, float *shift, vic_error *error);

#endif
