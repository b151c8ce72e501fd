/* How well a model fits what station gains cannot change. */
#ifndef VIC_SELFCAL_CLOSURES_H
#define VIC_SELFCAL_CLOSURES_H

#include "selfcal/average.h"

/* Chi-squared for each closure phase and each log closure amplitude, as the EHT defines them, with
   thermal noise alone. One with a count of 0 is 0. */
typedef struct {
    double phase, amplitude;
    size_t phase_count, amplitude_count;
} vic_closure_fit;

/* `model` has a value for each point. The closures are an independent set within each span and
   band, of the baselines over `shortest` wavelengths. */
vic_status vic_fit_closures(const vic_averages *averages, const vic_complex *model,
                            double variance_scale, double shortest, vic_closure_fit *fit,
                            vic_error *error);

#endif
