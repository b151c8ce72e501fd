/* Choosing the solution interval, and how far to trust the solutions, from their signal and noise.
 */
#ifndef VIC_SELFCAL_INTERVAL_H
#define VIC_SELFCAL_INTERVAL_H

#include "selfcal/solve.h"

typedef struct {
    double length; /* seconds; 0 if no gains stand out of the noise */
    bool joins_bands;
    bool fits_amplitudes;
    vic_gain_prior prior; /* the gains' own scatter, which shrinks noisy solutions towards 1 */
    double freedom;       /* the values' worth of noise that the shrunk solutions take up */
} vic_gain_choice;

/* `wanted` says whether amplitudes may be fitted, and its length is fixed unless it is 0.
   `variance_scale` is that of calibrate/noise.h. */
vic_status vic_choose_gains(const vic_visibilities *data, const vic_timeline *timeline,
                            const vic_match *matches, double variance_scale, vic_gain_choice wanted,
                            vic_gain_choice *choice, vic_error *error);

vic_status vic_solve_chosen_gains(const vic_visibilities *data, const vic_timeline *timeline,
                                  const vic_match *matches, vic_gain_choice choice,
                                  vic_complex *gains, vic_gain_evidence *evidence,
                                  vic_error *error);

#endif
