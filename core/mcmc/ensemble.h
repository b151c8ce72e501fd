/* All the chains, wherever they run: as one batch on a device, one to a thread on the CPU, and
   shared out among the ranks. Every rank sees them all, and no result depends on the arrangement.
 */
#ifndef VIC_MCMC_ENSEMBLE_H
#define VIC_MCMC_ENSEMBLE_H

#include "mcmc/moves.h"

typedef struct vic_ensemble vic_ensemble;

/* Each holds the chains one after another. */
typedef enum {
    VIC_DEVIATIONS,
    VIC_MOMENTA,
    VIC_GRADIENTS,
    VIC_COEFFICIENTS, /* of the deviations */
} vic_chain_array;

/* The chains start at the centre, and at rest. NULL if out of memory. */
vic_ensemble *vic_ensemble_create(const vic_problem *problem, const vic_posterior *posterior,
                                  vic_sampler sampler, int chains);
void vic_ensemble_free(vic_ensemble *ensemble);
VIC_DEFINE_AUTO(vic_ensemble)

/* Due whenever the posterior's arrays change. */
void vic_ensemble_load(const vic_ensemble *ensemble, const vic_posterior *posterior);

/* Afterwards all the arrays and the potentials are those of the new state. */
vic_status vic_ensemble_move(const vic_ensemble *ensemble, const vic_move *move, vic_error *error);

/* All ranks must call these three together. A potential is U less the centre's. The acceptance is
   the sum of the chances that P-MALA's steps had in the last move. */
void vic_ensemble_get(const vic_ensemble *ensemble, vic_chain_array array, float *values);
void vic_ensemble_potentials(const vic_ensemble *ensemble, double *potentials);
double vic_ensemble_acceptance(const vic_ensemble *ensemble);

void vic_ensemble_set(const vic_ensemble *ensemble, vic_chain_array array, const float *values);

/* Some of this rank's own, for work that does not move them. */
const vic_walkers *vic_ensemble_walkers(const vic_ensemble *ensemble);

#endif
