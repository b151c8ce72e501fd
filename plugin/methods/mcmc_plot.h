/* The picture of how the chains went: their traces, and the two tests of convergence. */
#ifndef VIC_METHODS_MCMC_PLOT_H
#define VIC_METHODS_MCMC_PLOT_H

#include "mcmc/mcmc.h"

vic_status vic_write_mcmc_plot(const char *path, const vic_mcmc_diagnostics *diagnostics,
                               vic_error *error);

#endif
