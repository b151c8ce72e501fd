/* CLEAN, with tclean's parameters. */
#ifndef VIC_CLEAN_CLEAN_H
#define VIC_CLEAN_CLEAN_H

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
} vic_clean_settings;

vic_status vic_clean(const vic_problem *problem, const vic_clean_settings *settings,
                     vic_outcome *outcome, vic_error *error);

/* `settings` must outlive it. */
vic_deconvolver vic_clean_deconvolver(const vic_clean_settings *settings);

#endif
