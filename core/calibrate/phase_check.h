/* Telling data whose station phases were never calibrated from data that a sky can fit. */
#ifndef VIC_CALIBRATE_PHASE_CHECK_H
#define VIC_CALIBRATE_PHASE_CHECK_H

#include "visibility/visibilities.h"

/* VIC_UNCALIBRATED, with the evidence in the message, only if the data clearly show station-based
   phase errors that no sky explains. `variance_scale` is that of noise.h. */
vic_status vic_check_phases(const vic_visibilities *visibilities, double variance_scale,
                            vic_error *error);

#endif
