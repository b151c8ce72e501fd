/* A small observation for CLEAN to work on, with its PSF and its noise summed fringe by fringe. */
#ifndef VIC_TESTS_CLEAN_OBSERVATION_H
#define VIC_TESTS_CLEAN_OBSERVATION_H

#include "clean/clean.h"
#include "convolve/convolver.h"
#include "tests/support/testing.h"

#define UV_SIGMA 0.75 /* radians a pixel */

typedef struct {
    vic_problem problem;
    size_t pixels;
    float *psf, *sky, *dirty;
    float *noise; /* of standard deviation 1 */
    vic_convolver *convolver;
} observation;

/* Adds Re[amplitude exp(i (u x + v y))], with the origin at the centre. */
void add_fringe(float *image, int nx, int ny, vic_complex uv, vic_complex amplitude);

/* An empty sky, seen with a beam of about 3 pixels. */
observation *observation_create(int nx, int ny, int baselines, uint64_t seed);
void observation_free(observation *o);
VIC_DEFINE_AUTO(observation)

/* A `sigma` of 0 makes a point. */
void add_gaussian(observation *o, int x, int y, double sigma, double flux);

/* Makes the dirty image of the sky with this noise, and poses the problem afresh. */
void observe(observation *o, double noise);

/* The dirty image less `response` times the model's. */
void find_residual(const observation *o, const float *model, float response, float *residual);

/* tclean's defaults, but with no limit on iterations. */
vic_clean_settings default_settings(vic_clean_algorithm algorithm);

/* Fails the test if CLEAN does. */
vic_outcome run_clean(const observation *o, vic_clean_settings settings);

#endif
