/* Deconvolution in which each pixel stands for a small Gaussian, its pulse. Uncertain gains make
   detail far below the fringe spacing meaningless, and no deconvolver can then draw any. */
#ifndef VIC_SELFCAL_PULSE_H
#define VIC_SELFCAL_PULSE_H

#include "selfcal/attempt.h"

/* vic_attempt_images for averages with a known noise. `width` is the pulse's full width at half
   maximum, in radians, or 0 for none. All maps in Jy/pixel come out smoothed by it, which is exact
   for the model and samples, and an upper bound for an uncertainty. */
vic_status vic_attempt_pulsed(const vic_visibilities *points, double width,
                              const vic_imager_settings *settings, const vic_progress *progress,
                              vic_attempt *attempt, vic_error *error);

#endif
