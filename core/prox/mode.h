/* The most probable image: the mode of the posterior. */
#ifndef VIC_PROX_MODE_H
#define VIC_PROX_MODE_H

#include "measure/problem.h"
#include "prox/prior.h"

typedef struct {
    vic_prior prior;
    bool constrained;     /* the weight is whatever makes chi-squared equal its count of values */
    double tolerance;     /* of the image's relative change in a round; 0 for the usual */
    long most_iterations; /* 0 for no limit */
    bool allows_lobes; /* of lobes.h, in a positive sparse image, if they lower its errors much */
} vic_mode_settings;

typedef struct {
    vic_prior prior; /* as it ended, with its weight and knee */
    double penalty;  /* weight R(x) */
    bool has_lobes;
} vic_mode;

/* Leaves the image and its exact residual in `problem`. The unit of x is `outcome->noise`, which is
   raised if the data's errors exceed the problem's noise. `outcome` starts as zeros. */
vic_status vic_find_mode(const vic_problem *problem, const vic_mode_settings *settings,
                         vic_outcome *outcome, vic_mode *mode, vic_error *error);

#endif
