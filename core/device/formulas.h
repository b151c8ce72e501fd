/* Every formula: the general ones, and those of each algorithm. */
#ifndef VIC_DEVICE_FORMULAS_H
#define VIC_DEVICE_FORMULAS_H

#include "device/formula.h"
#include "device/mcmc_formulas.h"
#include "device/paper_formulas.h"
#include "device/prox_formulas.h"
#include "device/sample_formulas.h"
#include "device/solve_formulas.h"
#include "device/step_formulas.h"
#include "device/train_formulas.h"

VIC_FORMULA(copy) {
    a->v[0][i] = a->v[1][i];
    return VIC_NO_TERMS;
}

VIC_FORMULA(fill) {
    a->v[0][i] = a->c[0];
    return VIC_NO_TERMS;
}

/* Turns the gradient of silu(x) into that of x. */
VIC_FORMULA(silu_backward) {
    float *gradient = a->v[0], *x = a->v[1];
    gradient[i] *= vic_silu_slope(x[i]);
    return VIC_NO_TERMS;
}

/* out = p x + q y, and the sum of its squares. */
VIC_FORMULA(combine) {
    float *out = a->v[0], *x = a->v[1], *y = a->v[2];
    float p = a->c[0], q = a->c[1];
    float value = out[i] = p * x[i] + q * y[i];
    return (vic_terms){value * value, 0};
}

/* out = p x + q y + r z + sqrt(sigma^2 + (t deviation)^2) N(0, 1) */
VIC_FORMULA(add_noise) {
    float *out = a->v[0], *x = a->v[1], *y = a->v[2], *z = a->v[3], *deviation = a->v[4];
    float p = a->c[0], q = a->c[1], r = a->c[2], sigma = a->c[3], t = a->c[4];
    float spread = sqrtf(sigma * sigma + t * t * deviation[i] * deviation[i]);
    out[i] = p * x[i] + q * y[i] + r * z[i] + spread * vic_random_normal(a->key, i).re;
    return VIC_NO_TERMS;
}

#endif
