/* The seam between the imager and a deconvolver, which knows nothing of files or visibilities. */
#ifndef VIC_MEASURE_PROBLEM_H
#define VIC_MEASURE_PROBLEM_H

#include <stdint.h>

#include "base/progress.h"
#include "base/ranks.h"
#include "measure/beam.h"
#include "measure/outcome.h"
#include "measure/terms.h"
#include "visibility/visibilities.h"

/* One call of a problem's follow_spectrum. */
typedef struct {
    const float *model;   /* Jy/pixel: the sky's mean over the band */
    const float *freedom; /* how far each pixel may yet move, over the noise; NULL if not known */
    double noise;         /* Jy/beam */
    int iterations;       /* of the solve; 0 for the usual */
    bool is_settled;      /* the model has changed little since the last call */
    bool keeps_terms;     /* spares the pass over the visibilities that looks for another */
    bool distrusts_psf;   /* the solve goes back to the visibilities in every iteration */
    /* Gets the dirty image of the rest of the spectrum, if there is more than one term. It may be
       `freedom`. */
    float *response;
} vic_spectrum_step;

/* All arrays are the caller's. */
typedef struct {
    vic_geometry geometry;
    /* Above 1, the sky is a polynomial in t = (frequency - reference) / reference, and `model`
       holds a plane for each of its terms. Plane k of `residual`, and of the 2 term_count - 1 in
       `psf`, is made with the weights times t^k, and normalised as plane 0 is. 0 stands for 1. */
    int term_count;
    const float *psf; /* on vic_doubled(geometry), with a peak of 1 at its centre */
    const float
        *psf_doubt;      /* like `psf`: a stand-in for the lags that it lacks; NULL if it has all */
    vic_beam beam;       /* fitted to the PSF */
    const uint8_t *mask; /* nonzero where the model may be; NULL for everywhere */
    /* Nonzero where there are data; NULL for everywhere. Elsewhere, as beyond a mosaic's edge, the
   mask and the exact residual are 0, and the residual says nothing of the noise. */
    const uint8_t *observed;
    /* Thermal noise of the residual, Jy/beam, above 0. It is estimated from the data: calibration
       errors leave real residuals above it, and with few, strong visibilities it may be too high.
     */
    double noise;
    bool noise_is_known;       /* keep to it, whatever the residual says */
    bool is_signed;            /* Stokes Q, U or V: no prior may favour a sign */
    const float *primary_beam; /* which the model and residual include; NULL if not known */
    float *model;              /* Jy/pixel: the start, which may be empty, then the result */
    float *residual;           /* Jy/beam: that of `model`, exact on entry and on return */

    /* The residual of `model` from the visibilities, which is costly. NULL if convolution by the
       PSF is exact, as it is without a w-term. */
    vic_status (*exact_residual)(void *context, const float *model, float *residual,
                                 vic_error *error);
    /* In place, the dirty image of a sky alone: what convolution by the PSF approximates. As costly
       as the exact residual, and NULL when that is. */
    vic_status (*exact_response)(void *context, float *image, vic_error *error);
    /* The same without the w-term, where that is cheap and convolution by the PSF is not good
   enough, as in a mosaic. It may be NULL. */
    vic_status (*quick_response)(void *context, float *image, vic_error *error);
    /* The visibilities' chi-squared for each real value, if `noise` is right. It may be NULL. */
    vic_status (*chi_squared)(void *context, const float *model, double *value, vic_error *error);
    /* Gives the image's noise, in Jy/beam, as the residual visibilities of `model` show it, errors
       of calibration included. If it finds the data at fault, or they are suspect, it may have them
       repaired: the deconvolver then passes its status on, and is run again. It may be NULL. */
    vic_status (*review_data)(void *context, const float *model, bool is_suspect, double *noise,
                              vic_error *error);
    /* Fits how the sky changes across a wide band, given its mean. The exact residual and
   chi-squared then allow for that change. `terms` gets how many there are. NULL if it cannot
   matter. */
    vic_status (*follow_spectrum)(void *context, const vic_spectrum_step *step, int *terms,
                                  vic_error *error);
    double value_count; /* the real values that chi-squared is over; 0 if not known */
    void *context;
    /* The rms phase, in radians, that the PSF leaves out for a source at a corner of the image; it
       falls as the square of the distance from the centre. 0 without a w-term. In a mosaic, it
 stands for the like error of one PSF for all pointings. */
    double corner_phase_error;

    const vic_visibilities *visibilities; /* only for the paper's network; NULL unless held whole */
    struct vic_device *device;            /* NULL for the CPU */
    vic_ranks ranks;                      /* all have this problem, and share out its chains */
    const vic_field *field;               /* at the image's centre; NULL if not known */
    int plane;                            /* its place in a cube, from 0 */
    const vic_progress *progress;
} vic_problem;

#endif
