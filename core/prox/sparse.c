#include "prox/sparse.h"

#include "prox/mode.h"

vic_status vic_solve_sparse(const vic_problem *problem, const vic_sparse_settings *settings,
                            vic_outcome *outcome, double *weight, vic_error *error) {
    vic_mode_settings wanted = {.prior = {VIC_PRIOR_ANALYSIS, settings->positive, settings->weight,
                                          .dictionary = settings->dictionary}};
    vic_mode mode;
    VIC_TRY(vic_find_mode(problem, &wanted, outcome, &mode, error));
    *weight = mode.prior.weight;
    return VIC_OK;
}
