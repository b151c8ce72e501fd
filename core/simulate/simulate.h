/* A simulated observation, as a source of visibilities: two parallel hands of an unpolarised sky
   with a flat spectrum, by the formula of measure/gridder/gridder.h, with no primary beam or
   smearing. A row's uvw is antenna2 minus antenna1, in J2000 axes. */
#ifndef VIC_SIMULATE_SIMULATE_H
#define VIC_SIMULATE_SIMULATE_H

#include <stdint.h>

#include "base/geometry.h"
#include "visibility/source.h"

/* For help texts. Letter case does not matter. */
#define VIC_ARRAY_NAMES "eht2017, eht-paper, vlba, vla, vla-a, vla-b, vla-c, vla-d, alma, meerkat"
#define VIC_SKY_NAMES "point, double, disc, ring, crescent, jet, galaxy, points, random, empty"

/* Start from vic_default_simulation(). NULL, NAN and a size or count of 0 take the default, which
   depends on the array. */
typedef struct {
    const char *array; /* one of VIC_ARRAY_NAMES, or else the path of a table of stations */

    const char *sky_name;   /* one of VIC_SKY_NAMES; NULL if `sky_image` is given */
    const float *sky_image; /* Jy/pixel on `geometry`, finite; it is copied */
    vic_geometry geometry;  /* a built-in sky fills it; the default cell suits the resolution */
    double flux;            /* Jy: the sky is scaled to this sum. By default an image is kept. */

    double ra, dec;              /* of the phase centre, J2000, radians */
    double frequency, bandwidth; /* Hz: the centre of the band, and the sum over its channels */
    int channels;
    double start;                 /* seconds since MJD 0, UTC; by default centred on a transit */
    double duration, integration; /* seconds */
    double min_elevation, max_elevation; /* radians */

    /* At most one of these two. By default the noise follows the array's own SEFDs. */
    double sefd;  /* Jy, of every station */
    double noise; /* Jy/beam in the naturally weighted image; 0 for none */

    /* Station gain errors, the same in both hands and every channel; by default none. */
    double gain_amplitude; /* standard deviation of the log amplitude: 0.1 is 10% */
    double gain_phase;     /* standard deviation, radians; pi or more scrambles the phases */
    double gain_time;      /* coherence time, seconds; 0 draws anew for each integration */

    uint64_t seed;
} vic_simulation_settings;

vic_simulation_settings vic_default_simulation(void);

typedef struct {
    vic_source source; /* drain it once; vic_source_free(&source) is vic_simulation_free */
    /* With every default filled in, and `noise` as it came out. `sky_image` is the true sky, and
       the simulation owns it. `sefd` stays NAN unless it was given. */
    vic_simulation_settings settings;
} vic_simulation;

/* Refuses, before allocating, more than VIC_MAX_SIMULATED_SAMPLES rows times channels. */
#define VIC_MAX_SIMULATED_SAMPLES 200e6
vic_status vic_simulate(const vic_simulation_settings *settings, vic_simulation **result,
                        vic_error *error);
void vic_simulation_free(vic_simulation *simulation);
VIC_DEFINE_AUTO(vic_simulation)

#endif
