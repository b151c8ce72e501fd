/* A run's arrays, as a safetensors file. */
#ifndef VIC_MCMC_CHECKPOINT_H
#define VIC_MCMC_CHECKPOINT_H

#include "mcmc/run.h"

/* Tells one run from another: it covers the problem as it first is, and all the settings but those
   that only say when to stop and what to report. */
uint32_t vic_run_fingerprint(const vic_mcmc_settings *settings, const vic_problem *problem);

/* All ranks must call these together. Whenever it is killed, the file is the old one or the new. */
vic_status vic_save_run(const vic_run *run, const char *path, uint32_t fingerprint,
                        vic_error *error);

/* Whether the file is whole but no sampler's, as is a training run's of the same name. */
bool vic_is_other_checkpoint(const char *path);

/* False, with the run as it was, if there is no file that suits; if there is another, a note says
   why. */
bool vic_resume_run(vic_run *run, const char *path, uint32_t fingerprint);

#endif
