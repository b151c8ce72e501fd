/* The formulas of mcmc_formulas.h, for pointwise.h. */
#ifndef VIC_DEVICE_MCMC_FORMULA_NAMES_H
#define VIC_DEVICE_MCMC_FORMULA_NAMES_H

#define VIC_FOR_EACH_MCMC_FORMULA(X) \
    X(mcmc_normals)                  \
    X(mcmc_product)                  \
    X(mcmc_slope)                    \
    X(mcmc_gradient)                 \
    X(mcmc_misfit)                   \
    X(mcmc_penalty)                  \
    X(mcmc_leap)                     \
    X(mcmc_stage)                    \
    X(mcmc_odds)                     \
    X(mcmc_decide)                   \
    X(mcmc_keep)                     \
    X(mcmc_precisions)               \
    X(mcmc_chebyshev)                \
    X(mcmc_remainder)                \
    X(mcmc_curvature)                \
    X(mcmc_descend)                  \
    X(mcmc_turn)

#endif
