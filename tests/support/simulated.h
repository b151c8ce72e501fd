/* Simulated visibilities in memory. */
#ifndef VIC_TESTS_SIMULATED_H
#define VIC_TESTS_SIMULATED_H

#include "simulate/simulate.h"
#include "visibility/visibilities.h"

/* The defaults, with this array and sky. */
vic_simulation_settings simulation_of(const char *array, const char *sky);

vic_visibilities *observe(vic_simulation_settings settings);

/* Multiplies each sample by the fringe of (l, m), which moves the whole sky there. */
void move_sky(vic_visibilities *visibilities, double l, double m);

#endif
