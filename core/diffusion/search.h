/* The state of the search for the posterior mean, and what its stages share. */
#ifndef VIC_DIFFUSION_SEARCH_H
#define VIC_DIFFUSION_SEARCH_H

#include "diffusion/focus.h"
#include "diffusion/residual_marks.h"

/* A residual that no sky would lower keeps more than this share through a solve. */
#define VIC_STUCK 0.8

typedef struct {
    vic_chains *chains;
    const vic_problem *problem; /* its residual is the last exact one */
    vic_exact_operator *exact;
    vic_vicddpm_settings *settings;
    vic_outcome *outcome;
    vic_focus focus;
    const float *dirty; /* Jy/beam */
    float *spectral;    /* Jy/beam: what the spectrum has taken from the chain's dirty image */
    int terms;          /* of that spectrum */
    float *bright;      /* Jy/pixel: the part of the sky that the chain leaves out; may be NULL */
    double dirty_peak;  /* Jy/beam */
    double first_noise, noise; /* Jy/beam: the unit of the chains' images */
    double drift_gain; /* the w-term's error, over the change in the residual that brings it */
    int exact_steps, exact_steps_left; /* the first after each start solve without the PSF */
    vic_residual_marks left;           /* after the last solve */
    int raises, most_raises;
    int step, steps;  /* as the network is told them */
    int settled_step; /* from which the residual may tell of the noise */
} vic_search;

/* Whether the solves go back to the visibilities in every iteration. */
void vic_set_exact(const vic_search *s, bool is_exact);

/* The host's copy of an image. It lasts until the next fetch or solve. */
float *vic_fetch(const vic_search *s, vic_view image);
void vic_fetch_in_jy(const vic_search *s, float *to, vic_view image);

/* Into the problem's model. */
void vic_fetch_model(const vic_search *s);

/* The robust rms. */
double vic_level_of(const vic_search *s, vic_view image);

void vic_measure_left(vic_search *s);

/* Starts the chain at zero: on the dirty image that it has, or on the problem's. */
void vic_restart_chain(vic_search *s);
void vic_start_afresh(vic_search *s);

/* Leaves enough steps to take in a change. */
void vic_step_back(vic_search *s);

/* Takes from the dirty image what the sky's spectrum explains. */
vic_status vic_follow_spectrum(vic_search *s, vic_spectrum_step step, vic_error *error);

#endif
