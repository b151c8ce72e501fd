/* VIC-DDPM: the posterior mean, its uncertainty and samples, from a network that has the
   measurement equation inside every step. It expects a naturally weighted problem. */
#ifndef VIC_DIFFUSION_VICDDPM_H
#define VIC_DIFFUSION_VICDDPM_H

#include "device/device.h"
#include "measure/deconvolver.h"
#include "net/weights.h"

enum {
    VIC_DEFAULT_MEAN_STEPS = 12,
    VIC_SETTLING_STEPS = 3, /* before these are done, the residual says nothing of the noise */
    VIC_MAX_MEAN_STEPS = 1000,
    VIC_MAX_SAMPLES = 10000,
};

typedef enum {
    VIC_SKY_POSITIVE,
    VIC_SKY_SIGNED, /* may be negative, as in absorption */
    VIC_SKY_FILLED, /* has a background level across the whole field */
} vic_sky_prior;

typedef struct {
    const vic_net_weights *network;

    vic_sky_prior sky;
    bool finds_absorption; /* a positive prior becomes signed if the residual calls for it */
    int steps;             /* towards the mean */
    int sample_count;
    uint64_t seed;

} vic_vicddpm_settings;

/* The problem's model gets the posterior mean. `std` gets each pixel's standard
   deviation and `samples` gets `sample_count` images, all in Jy/pixel. */
vic_status vic_vicddpm(const vic_problem *problem, const vic_vicddpm_settings *settings, float *std,
                       float *samples, vic_outcome *outcome, vic_error *error);

/* It finds the maps "std" and "samples". `settings` must outlive it. */
vic_deconvolver vic_vicddpm_deconvolver(const vic_vicddpm_settings *settings);

#endif
