/* The formulas of mcmc_formulas.h, for pointwise.h. */
#ifndef VIC_DEVICE_MCMC_FORMULA_NAMES_H
#define VIC_DEVICE_MCMC_FORMULA_NAMES_H

#define VIC_FOR_EACH_MCMC_FORMULA(X)

#endif
