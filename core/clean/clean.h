/* CLEAN, with tclean's parameters. */
#ifndef VIC_CLEAN_CLEAN_H
#define VIC_CLEAN_CLEAN_H

#include "mask/automask.h"
#include "measure/deconvolver.h"

enum {
    VIC_MAX_SCALES = 16
};

typedef enum {
    VIC_HOGBOM,
    VIC_CLARK,
    VIC_MULTISCALE,
} vic_clean_algorithm;

/* With neither `threshold` nor `nsigma`, CLEAN runs down to the noise, or until `niter`. */
typedef struct {
    vic_clean_algorithm algorithm;
    long niter;         /* most components; below 0 for no limit */
    double gain;        /* in (0, 1] */
    double threshold;   /* Jy/beam; 0 for none */
    double nsigma;      /* 0 for none */
    double cyclefactor; /* above 0; a larger one ends minor cycles sooner */
    int scale_count;    /* multiscale only; 0 chooses the scales from the beam and the image */
    double scales[VIC_MAX_SCALES]; /* pixels, as tclean counts them */

    /* For each of these, 0 is the default. */
    double smallscalebias;
    double minpsffraction, maxpsffraction; /* the second then is 0.8 */
    long cycleniter;                       /* most components in a round; no limit */
    int major_cycles; /* the most, counting the one before the first round; no limit */
    const vic_automask_settings *automask; /* borrowed */
} vic_clean_settings;

/* With several Taylor terms, each component has a spectrum, and Hogbom's cycle becomes Clark's. */
vic_status vic_clean(const vic_problem *problem, const vic_clean_settings *settings,
                     vic_outcome *outcome, vic_error *error);

/* The same with `automask`: `mask` gets 1 or 0 for each pixel. */
vic_status vic_clean_and_mask(const vic_problem *problem, const vic_clean_settings *settings,
                              uint8_t *mask, vic_outcome *outcome, vic_error *error);

/* Adds a mask to the findings, under that name. */
vic_status vic_report_mask(const uint8_t *mask, size_t pixels, vic_findings *findings,
                           vic_error *error);

/* `settings` must outlive it. */
vic_deconvolver vic_clean_deconvolver(const vic_clean_settings *settings);

#endif
