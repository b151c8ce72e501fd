/* The seam between the imager and a deconvolver, which knows nothing of files or visibilities. */
#ifndef VIC_MEASURE_PROBLEM_H
#define VIC_MEASURE_PROBLEM_H

#include <stdint.h>

#include "base/progress.h"
#include "measure/beam.h"

/* All arrays are the caller's. */
typedef struct {
    vic_geometry geometry;
    const float *psf;    /* on vic_doubled(geometry), with a peak of 1 at its centre */
    vic_beam beam;       /* fitted to the PSF */
    const uint8_t *mask; /* nonzero where the model may be; NULL for everywhere */
    /* Thermal noise of the residual, Jy/beam, above 0. It is estimated from the data: calibration
       errors leave real residuals above it, and with few, strong visibilities it may be too high.
     */
    double noise;
    float *model;    /* Jy/pixel: the start, then the result */
    float *residual; /* Jy/beam: that of `model`, exact on entry and on return */

    /* The residual of `model` from the visibilities, which is costly. NULL if convolution by the
       PSF is exact, as it is without a w-term. */
    vic_status (*exact_residual)(void *context, const float *model, float *residual,
                                 vic_error *error);
    /* In place, the dirty image of a sky alone: what convolution by the PSF approximates. As costly
       as the exact residual, and NULL when that is. */
    vic_status (*exact_response)(void *context, float *image, vic_error *error);
    /* The visibilities' chi-squared for each real value, if `noise` is right. It may be NULL. */
    vic_status (*chi_squared)(void *context, const float *model, double *value, vic_error *error);
    void *context;
    /* The rms phase, in radians, that the PSF leaves out for a source at a corner of the image; it
       falls as the square of the distance from the centre. 0 without a w-term. */
    double corner_phase_error;

    const vic_progress *progress;
} vic_problem;

typedef enum {
    VIC_STOP_DIRTY,     /* no deconvolution was asked for */
    VIC_STOP_NITER,     /* the limit on iterations */
    VIC_STOP_THRESHOLD, /* the peak residual fell to the threshold */
    VIC_STOP_NSIGMA,    /* it fell to nsigma times the residual's noise */
    VIC_STOP_NOISE,     /* nothing but noise is left */
    VIC_STOP_STALLED,   /* even the gentlest cycle no longer lowered the residual */
    VIC_STOP_STEPS,     /* a fixed schedule ran to its end */
} vic_stop_reason;

typedef struct {
    vic_stop_reason stop_reason;
    long iterations; /* CLEAN components, or network steps */
    int cycles;      /* minor cycles, with those rolled back */
    int rollbacks;
    double noise; /* Jy/beam: the noise level that the deconvolver ended with */
} vic_outcome;

#endif
