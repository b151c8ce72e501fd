/* After burn-in: taking draws, judging them, and reporting what they show. */
#ifndef VIC_MCMC_DRAWS_H
#define VIC_MCMC_DRAWS_H

#include "mcmc/run.h"

/* Iterations between draws. */
int vic_draw_spacing(vic_sampler sampler);

/* Takes one more draw from each chain. */
vic_status vic_take_draws(vic_run *run, vic_error *error);

/* The worst of the pixels and the traces. It needs VIC_LEAST_DRAWS. */
vic_mcmc_check vic_check_draws(const vic_run *run);

/* Makes the mean the problem's model, and finds the rest. */
vic_status vic_report_draws(const vic_run *run, vic_findings *findings,
                            vic_mcmc_diagnostics *diagnostics, vic_error *error);

#endif
