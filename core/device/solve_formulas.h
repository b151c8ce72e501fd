/* Conjugate gradients on (S H S + I) y = S rhs, for diffusion/solve.c. */
#ifndef VIC_DEVICE_SOLVE_FORMULAS_H
#define VIC_DEVICE_SOLVE_FORMULAS_H

#include "device/formula.h"

VIC_FORMULA(solve_begin) {
    float *r = a->v[0], *rhs = a->v[1], *s = a->v[2];
    r[i] = s[i] * rhs[i];
    return (vic_terms){0, fabsf(r[i])};
}

/* Brings the right-hand side to unit size, so that its products stay within a float's range. */
VIC_FORMULA(solve_scale) {
    float *r = a->v[0], *s = a->v[1], *direction = a->v[2], *probe = a->v[3];
    float *y = a->v[4], *hy = a->v[5];
    float scale = a->s[0];
    float value = r[i] / VIC_MAX(scale, VIC_TINY);
    r[i] = direction[i] = value;
    probe[i] = s[i] * value;
    y[i] = hy[i] = 0;
    return (vic_terms){value * value, 0};
}

/* `response` is H applied to the probe, S direction. */
VIC_FORMULA(solve_curvature) {
    float *direction = a->v[0], *s = a->v[1], *response = a->v[2];
    return (vic_terms){direction[i] * (direction[i] + s[i] * response[i]), 0};
}

VIC_FORMULA(solve_advance) {
    float *direction = a->v[0], *s = a->v[1], *response = a->v[2];
    float *y = a->v[3], *hy = a->v[4], *r = a->v[5];
    float rr = a->s[0], curvature = a->s[1];
    /* The matrix is at least I, so a step above 1 could only come from rounding. */
    float least = VIC_MAX(rr, VIC_TINY), alpha = rr / VIC_MAX(curvature, least);
    float left = r[i] - alpha * (direction[i] + s[i] * response[i]);
    y[i] += alpha * direction[i];
    hy[i] += alpha * response[i];
    r[i] = left;
    return (vic_terms){left * left, 0};
}

VIC_FORMULA(solve_turn) {
    float *direction = a->v[0], *s = a->v[1], *r = a->v[2], *probe = a->v[3];
    float rr = a->s[0], previous_rr = a->s[1];
    float turned = r[i] + rr / VIC_MAX(previous_rr, VIC_TINY) * direction[i];
    direction[i] = turned;
    probe[i] = s[i] * turned;
    return VIC_NO_TERMS;
}

/* Turns y into the solution d = S y, and hy into H d. */
VIC_FORMULA(solve_end) {
    float *y = a->v[0], *hy = a->v[1], *s = a->v[2];
    float scale = a->s[0];
    y[i] *= s[i] * scale;
    hy[i] *= scale;
    return VIC_NO_TERMS;
}

#endif
