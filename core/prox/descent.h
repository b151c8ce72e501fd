/* Accelerated primal-dual descent on U, in rounds: Nesterov's method on the data's term, with one
   warm step on the dual of the prior in each iteration (after Condat and Richtarik 2023).

   Natural weights make H ill-conditioned, and with one step size a bright point would take many
   thousands of iterations to sharpen. But H's curvature along a lone pixel is 1, so each pixel's
   step grows with how far it stands out from its surroundings. That changes the path, and not the
   minimum. */
#ifndef VIC_PROX_DESCENT_H
#define VIC_PROX_DESCENT_H

#include "diffusion/solve.h"
#include "prox/prior.h"

/* Images are in units of `unit`. Everything that it points to is the device's. */
typedef struct {
    vic_device *device;
    size_t pixels, coefficient_count;
    vic_prior prior;
    double unit;      /* Jy */
    double curvature; /* H's largest eigenvalue */
    double caution;   /* the steps are divided by it */
    double memory;    /* this round's */
    int round_length; /* the iterations that suit that curvature */
    vic_solver solver;
    vic_device_convolver *neighbourhood;
    vic_device_wavelets *wavelets; /* NULL if the prior is pixel by pixel */

    vic_view dirty; /* the caller's to fill, and to change between rounds */
    vic_view x, before, y, z, allowed, step, pull, eigenvector;
    vic_view lowest; /* each pixel's bound: 0 or -INFINITY */
    vic_view default_image;
    vic_view dual, coefficients, shares; /* in synthesis, `dual` holds the coefficients of z */
} vic_descent;

/* x is the problem's model, which vic_descent_restart must then confine. */
vic_status vic_descent_init(vic_descent *descent, vic_device *device, const vic_problem *problem,
                            vic_prior prior, double unit, vic_error *error);

/* For the entropy: the prior's default image, or else a flat one. `image` is work space. */
void vic_descent_set_default(const vic_descent *descent, const float *primary_beam, double flat,
                             float *image);

/* Bounds all pixels as the prior does. */
void vic_descent_bound(const vic_descent *descent);

/* Starts from `image`, made to obey the mask and the sign, with no momentum. */
void vic_descent_restart(const vic_descent *descent, vic_view image);

typedef struct {
    double weight, knee;
    double faint;  /* a pixel must be well above this to get a longer step */
    double memory; /* 1 as a rule; more keeps the momentum for longer, which slow modes need */
    int iterations;
} vic_descent_round;

/* Keeps the old image in `before`. */
void vic_descend(vic_descent *descent, vic_descent_round round);

/* out = p x + q y, and its Euclidean norm. */
double vic_descent_combine(const vic_descent *descent, vic_view out, float p, vic_view x, float q,
                           vic_view y);

/* R(x). */
double vic_descent_penalty(const vic_descent *descent, double knee);

#endif
