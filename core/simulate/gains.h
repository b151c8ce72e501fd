/* Station gain errors. */
#ifndef VIC_SIMULATE_GAINS_H
#define VIC_SIMULATE_GAINS_H

#include <complex.h>

#include "simulate/simulate.h"

/* A station's gain at `time`, in seconds since MJD 0. Log amplitude and phase are independent
   Gaussian processes, drawn anew every `gain_time` and blended smoothly in between. */
double complex vic_station_gain(const vic_simulation_settings *settings, int station, double time);

#endif
