/* Interpolation along one axis: the weights with which a sample is shared among a few grid points.
 */
#ifndef VIC_MEASURE_GRIDDER_KERNEL_H
#define VIC_MEASURE_GRIDDER_KERNEL_H

#include "base/numbers.h"

enum {
    VIC_MAX_TAPS = 8,
    VIC_MAX_TAP_TERMS = 13,
};

/* Each tap's weight is a polynomial in the sample's place in its cell, which runs from -1 to 1. */
typedef struct {
    int count, terms;
    float coefficient[VIC_MAX_TAP_TERMS][VIC_MAX_TAPS]; /* highest power first; 0 past `count` */
} vic_taps;

/* A Kaiser-Bessel window, shaped for frequencies up to `band` cycles a cell, which is below 1/2. */
typedef struct {
    int width; /* cells */
    double band;
    double beta, peak;
} vic_kaiser;

vic_kaiser vic_make_kaiser(int width, double band);

/* The Fourier transform of the window scaled to a peak of 1, at a frequency within its band. */
double vic_kaiser_transform(const vic_kaiser *window, double frequency);

/* That transform as a polynomial in 2 (frequency / band)^2 - 1, highest power first. */
typedef struct {
    double coefficient[VIC_MAX_TAP_TERMS];
} vic_transform_fit;

vic_transform_fit vic_fit_transform(const vic_kaiser *window);

/* The rms relative error that aliases cause, at the worst frequency of the band. */
double vic_kaiser_error(const vic_kaiser *window);

/* By how much dividing by the transform magnifies rounding errors at the band's edge. */
double vic_kaiser_gain(const vic_kaiser *window);

/* A sample at p has its first tap at floor(p + vic_kaiser_lead(window)). */
VIC_ELEMENTARY double vic_kaiser_lead(const vic_kaiser *window) {
    return 1 - window->width / 2.0;
}

vic_taps vic_kaiser_taps(const vic_kaiser *window);

/* Node `index` of `count` in [-1, 1], in rising order. */
double vic_chebyshev_node(int index, int count);

/* Lagrange's weights for those nodes. */
vic_taps vic_lagrange_taps(int count);

/* The largest error of those weights in interpolating exp(i reach x) over [-1, 1]. */
double vic_lagrange_error(int count, double reach);

#endif
