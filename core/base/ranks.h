/* The processes that work together under mpirun. */
#ifndef VIC_BASE_RANKS_H
#define VIC_BASE_RANKS_H

#include <stddef.h>

/* All zeros stands for a process that is alone, too. */
typedef struct {
    int rank, count;
    /* These replace the values by their sum over the ranks, the same on each. All must call them. A
       process that is alone needs neither. */
    void (*sum)(float *values, size_t count);
    void (*sum_doubles)(double *values, size_t count);
} vic_ranks;

#define VIC_ALONE ((vic_ranks){.count = 1})

static inline void vic_sum_over_ranks(vic_ranks ranks, float *values, size_t count) {
    if (ranks.count > 1)
        ranks.sum(values, count);
}

static inline void vic_sum_doubles_over_ranks(vic_ranks ranks, double *values, size_t count) {
    if (ranks.count > 1)
        ranks.sum_doubles(values, count);
}

#endif
