/* The built-in arrays, and what each observes unless told otherwise. */
#ifndef VIC_SIMULATE_ARRAYS_H
#define VIC_SIMULATE_ARRAYS_H

#include "simulate/station_table.h"

/* In the units of vic_simulation_settings. */
typedef struct {
    const char *observatory;
    vic_correlation hands[2];
    double ra, dec; /* a dec of NAN passes through the zenith */
    double frequency, bandwidth;
    int channels;
    double day;   /* MJD on which the transit is looked for */
    double start; /* 0 centres the observation on that transit */
    double duration, integration;
    double min_elevation, max_elevation;
    double sefd; /* for a table that gives none */
    const char *sky;
    double flux;
    double fringes; /* a built-in sky's width, in fringes of the longest baseline */
} vic_array_defaults;

/* `name` is one of VIC_ARRAY_NAMES, or else a path. Release the table with free(). */
vic_status vic_open_array(const char *name, vic_station_table **table, vic_array_defaults *defaults,
                          vic_error *error);

#endif
