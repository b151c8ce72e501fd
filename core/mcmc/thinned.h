/* Evenly spaced draws of each chain, in bounded memory: when it is full, every other one goes. */
#ifndef VIC_MCMC_THINNED_H
#define VIC_MCMC_THINNED_H

#include <stddef.h>

typedef struct {
    int capacity; /* even; after as many draws it holds at least half of this from each chain */
    size_t count; /* floats in a draw */
    float *kept;  /* the caller's: `capacity` draws for each chain */
} vic_thinned;

/* Offers a chain's draw, which counts from 0. */
void vic_thinned_add(const vic_thinned *thinned, int chain, long draw, const float *values);

/* After so many draws, it holds every spacing-th. */
long vic_thinned_spacing(const vic_thinned *thinned, long draws);

static inline int vic_thinned_length(const vic_thinned *thinned, long draws) {
    return (int)(draws / vic_thinned_spacing(thinned, draws));
}

static inline float *vic_thinned_draw(const vic_thinned *thinned, int chain, long place) {
    return thinned->kept + thinned->count * (chain * (size_t)thinned->capacity + place);
}

#endif
