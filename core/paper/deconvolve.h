/* Imaging with a network of the `paper` recipe. */
#ifndef VIC_PAPER_DECONVOLVE_H
#define VIC_PAPER_DECONVOLVE_H

#include "diffusion/vicddpm.h"
#include "visibility/visibilities.h"

enum {
    VIC_PAPER_SAMPLES = 5
};

/* As vic_vicddpm, for the problem that `data` pose. The model is the mean of the samples, of which
   there is at least one, and `std` their standard deviation, which is 0 for one. The network gives
   only a sample's shape; its flux is that which fits the data best. The settings' `sky` is not
   used. */
vic_status vic_paper_deconvolve(const vic_problem *problem, const vic_visibilities *data,
                                const vic_vicddpm_settings *settings, float *std, float *samples,
                                vic_outcome *outcome, vic_error *error);

/* As vic_vicddpm_deconvolver. One sample has no "std". */
vic_deconvolver vic_paper_deconvolver(const vic_vicddpm_settings *settings);

/* Refuses numbers of steps and samples that the recipe cannot take. */
vic_status vic_paper_check_settings(const vic_vicddpm_settings *settings, vic_error *error);

#endif
