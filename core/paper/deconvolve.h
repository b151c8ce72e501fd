/* Imaging with a network of the `paper` recipe. */
#ifndef VIC_PAPER_DECONVOLVE_H
#define VIC_PAPER_DECONVOLVE_H

#include "diffusion/vicddpm.h"

enum {
    VIC_PAPER_SAMPLES = 5
};

/* As vic_vicddpm_deconvolver. The model is the mean of the samples, of which there is at least one,
   and "std" their standard deviation, if there are more. The network gives only a sample's shape;
   its flux is that which fits the data best. The settings' `sky` is not used. */
vic_deconvolver vic_paper_deconvolver(const vic_vicddpm_settings *settings);

/* Refuses numbers of steps and samples that the recipe cannot take. */
vic_status vic_paper_check_settings(const vic_vicddpm_settings *settings, vic_error *error);

#endif
