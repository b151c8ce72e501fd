/* The processes that train together, each on its own part of every batch. */
#ifndef VIC_TRAIN_RANKS_H
#define VIC_TRAIN_RANKS_H

#include <stddef.h>

typedef struct {
    int rank, count;
    /* Replaces the values by their sum over the ranks, the same on each. All must call it. A
       process that trains alone needs none. */
    void (*sum)(float *values, size_t count);
} vic_ranks;

#define VIC_ALONE ((vic_ranks){.count = 1})

static inline void vic_sum_over_ranks(vic_ranks ranks, float *values, size_t count) {
    if (ranks.count > 1)
        ranks.sum(values, count);
}

#endif
