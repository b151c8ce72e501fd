/* The samplers: each moves a batch of chains on by some iterations. */
#ifndef VIC_MCMC_MOVES_H
#define VIC_MCMC_MOVES_H

#include "mcmc/walkers.h"

enum {
    VIC_KINETIC_CYCLE = 16, /* that sampler's iterations come in multiples of this */
    VIC_KEYS_PER_ITERATION = 2,
};

typedef struct {
    vic_sampler sampler;
    int iterations;
    vic_random_key key; /* of the first chain's first iteration */
    double drift;       /* P-MALA: its time step, in squared step lengths */
    double psf_gain;    /* Gibbs: about the largest eigenvalue of H, */
    double widest;      /* and the largest variance that H's smallest ones bear on */
} vic_move;

static inline vic_random_key vic_key_of(const vic_walkers *walkers, const vic_move *move,
                                        int iteration, int use) {
    return (vic_random_key){move->key.seed, move->key.chain + walkers->first,
                            move->key.step + VIC_KEYS_PER_ITERATION * iteration + use};
}

/* All that these carry from one call to the next is d, and the kinetic sampler's momentum. */
void vic_move_kinetic(const vic_walkers *walkers, const vic_move *move);
void vic_move_pmala(const vic_walkers *walkers, const vic_move *move);
void vic_move_myula(const vic_walkers *walkers, const vic_move *move);
void vic_move_skrock(const vic_walkers *walkers, const vic_move *move);
void vic_move_gibbs(const vic_walkers *walkers, const vic_move *move);

#endif
