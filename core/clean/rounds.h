/* tclean's cycles, each of which may take several of ours: where they end, and their record. */
#ifndef VIC_CLEAN_ROUNDS_H
#define VIC_CLEAN_ROUNDS_H

#include "clean/goal.h"

typedef struct {
    int count;    /* of those that have ended */
    bool is_open; /* the next has begun */
    long first_iteration;
    double level; /* at which it ends */
} vic_rounds;

/* Begins a round unless one is open. `outcome` has the PSF's sidelobe, and keeps the record. */
void vic_rounds_open(vic_rounds *rounds, const vic_problem *problem,
                     const vic_clean_settings *settings, const vic_goal *goal, long iterations,
                     vic_outcome *outcome);

/* How many more components the open round may take. */
long vic_rounds_allowance(const vic_rounds *rounds, const vic_clean_settings *settings,
                          long iterations);

void vic_rounds_close(vic_rounds *rounds, const vic_problem *problem, long iterations,
                      vic_outcome *outcome);

/* Completes the record, once the problem holds its result. */
void vic_rounds_finish(vic_rounds *rounds, const vic_problem *problem, long iterations,
                       vic_outcome *outcome);

#endif
