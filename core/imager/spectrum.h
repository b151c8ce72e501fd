/* The change of the sky across a wide band, fitted beside a deconvolver that knows one plane.

   The sky is y0 + y1 p1(t) + ..., in the polynomials that the weights make orthonormal, so y0 is
   the mean over the band. Given y0, each higher plane has a Gaussian prior in proportion to it,
   about the spectrum of its neighbourhood, and follows from a linear solve. Terms are taken up one
   by one, when the visibilities show them. */
#ifndef VIC_IMAGER_SPECTRUM_H
#define VIC_IMAGER_SPECTRUM_H

#include "imager/measurement.h"

typedef struct vic_spectrum_fit vic_spectrum_fit;

/* For the stored weights. `terms` fixes how many there are, or is 0. `*fit` is NULL if no spectrum
   could matter for a sky whose dirty image peaks at `peak_snr`. */
vic_status vic_spectrum_fit_create(vic_measurement *measurement, const vic_problem *problem,
                                   int terms, double peak_snr, vic_spectrum_fit **fit,
                                   vic_error *error);
void vic_spectrum_fit_free(vic_spectrum_fit *fit);

/* How many it has taken up, with the mean. Accepts NULL. */
int vic_spectrum_terms(const vic_spectrum_fit *fit);

/* As the problem's follow_spectrum. */
vic_status vic_fit_spectrum(vic_spectrum_fit *fit, const vic_spectrum_step *step, vic_error *error);

/* The Taylor terms of the sky whose mean over the band is `mean`. They last until the next call. */
vic_model vic_spectrum_model(vic_spectrum_fit *fit, const float *mean);

/* The first plane of that sky's residual, from the visibilities. */
vic_status vic_spectrum_residual(vic_spectrum_fit *fit, const float *mean, float *residual,
                                 vic_error *error);

#endif
