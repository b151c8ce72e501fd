/* A descent tied to the data: it keeps the residual true to the visibilities, through major cycles
   for the w-term and the fit of a wide band's spectrum, and takes back a round that went wrong. */
#ifndef VIC_PROX_FIT_H
#define VIC_PROX_FIT_H

#include "prox/descent.h"

/* Sizes are in the descent's unit. */
typedef struct {
    const vic_problem
        *problem; /* its model is the descent's, and its residual the last exact one */
    vic_outcome *outcome;
    vic_descent descent;
    vic_exact_operator exact;
    vic_view residual, anchor; /* now, and when last exact */
    bool is_exact;
    double drift_gain; /* the w-term's error, over the change in the residual that brings it */
    float *spectral;   /* Jy/beam: what the sky's spectrum adds to the dirty image */

    double peak, hole; /* the residual's largest size in the mask, and its deepest value */
    double level, rms; /* its robust and its plain scatter */
    double image_change, residual_change; /* in the last round: relative, and rms */
} vic_fit;

/* `flat` is the most that the entropy's flat default image may be. The caller clears `fit`, which
 * must not move, whether or not this succeeds. */
vic_status vic_fit_init(vic_fit *fit, vic_device *device, const vic_problem *problem,
                        vic_prior prior, double unit, double flat, vic_outcome *outcome,
                        vic_error *error);
void vic_fit_clear(vic_fit *fit);

/* The residual's errors are kept well below `noise`. */
vic_status vic_fit_round(vic_fit *fit, vic_descent_round round, double noise, bool is_settled,
                         vic_error *error);

/* As vic_free_lobes, on the image as it stands. False if that frees no more pixels. */
bool vic_fit_free_lobes(vic_fit *fit, double least);

/* Goes back to an earlier model, in Jy/pixel, and to the prior's own bounds. */
void vic_fit_return_to(vic_fit *fit, const float *model);

/* Makes the residual exact, here and in the problem. `residual_change` is then how far it moved. */
vic_status vic_fit_verify(vic_fit *fit, vic_error *error);

#endif
