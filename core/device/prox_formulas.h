/* The steps of prox/descent.c. x is the image, z the sequence that it averages, and y the point
   between them where the gradient is taken. Where `step` is 0, as outside the mask, all stay 0. */
#ifndef VIC_DEVICE_PROX_FORMULAS_H
#define VIC_DEVICE_PROX_FORMULAS_H

#include "device/formula.h"

/* In units of the noise. A pixel that decays below it becomes 0, and never a denormal number. */
#define VIC_NEGLIGIBLE 1e-12f

enum {
    VIC_ENTROPY_NEWTON_STEPS = 6
};

VIC_ELEMENTARY float vic_clip(float value, float bound) {
    value = value < bound ? value : bound;
    return value > -bound ? value : -bound;
}

VIC_ELEMENTARY float vic_at_least(float value, float lowest) {
    return value > lowest ? value : lowest;
}

VIC_ELEMENTARY void vic_average(float *x, float *y, float z, float share) {
    float moved = *x + share * (z - *x);
    *x = moved = fabsf(moved) > VIC_NEGLIGIBLE ? moved : 0;
    *y = moved + share * (z - moved);
}

VIC_FORMULA(prox_confine) {
    float *x = a->v[0], allowed = a->v[1][i], lowest = a->v[2][i];
    x[i] = allowed * vic_at_least(x[i], lowest);
    return VIC_NO_TERMS;
}

/* `aim` holds H y on entry. The probe is where the prior's last pull would take it. */
VIC_FORMULA(prox_aim) {
    float *aim = a->v[0], *probe = a->v[1], dirty = a->v[2][i], z = a->v[3][i], step = a->v[4][i];
    float pull = a->v[5][i], lowest = a->v[6][i];
    float aimed = aim[i] = z + step * (dirty - aim[i]);
    probe[i] = vic_at_least(aimed - step * pull, lowest);
    return VIC_NO_TERMS;
}

VIC_FORMULA(prox_pull) {
    float *dual = a->v[0], coefficient = a->v[1][i], stiffness = a->s[0], weight = a->s[1];
    dual[i] = vic_clip(dual[i] + stiffness * coefficient, weight);
    return VIC_NO_TERMS;
}

VIC_FORMULA(prox_pull_weighted) {
    float *dual = a->v[0], coefficient = a->v[1][i], share = a->v[2][i];
    float stiffness = a->s[0], weight = a->s[1];
    dual[i] = vic_clip(dual[i] + stiffness * coefficient, weight * share);
    return VIC_NO_TERMS;
}

/* `weight` is that of the pixels' own norm. */
VIC_FORMULA(prox_advance) {
    float *x = a->v[0], *y = a->v[1], *z = a->v[2], aim = a->v[3][i], step = a->v[4][i];
    float pull = a->v[5][i], lowest = a->v[6][i], share = a->c[0], weight = a->s[0];
    float pulled = aim - step * pull;
    float reached = z[i] = vic_at_least(pulled - vic_clip(pulled, step * weight), lowest);
    vic_average(x + i, y + i, reached, share);
    return VIC_NO_TERMS;
}

/* `share` holds the coefficients on entry. */
VIC_FORMULA(prox_reweight) {
    float *share = a->v[0], knee = a->c[0];
    share[i] = knee / (knee + fabsf(share[i]));
    return VIC_NO_TERMS;
}

VIC_FORMULA(prox_norm) {
    float size = fabsf(a->v[0][i]), per_knee = a->c[0];
    return (vic_terms){size / (1 + size * per_knee), 0};
}

/* In the synthesis framework, `pull` keeps the image positive and inside the mask. `force` holds
   H y on entry. */
VIC_FORMULA(prox_force) {
    float *force = a->v[0], dirty = a->v[1][i], foreseen_pull = a->v[2][i];
    force[i] = dirty - force[i] - foreseen_pull;
    return VIC_NO_TERMS;
}

/* Coefficients take the plain step, and `gain` times what the pixels' own steps have beyond it. */
VIC_FORMULA(prox_shrink) {
    float *coefficient = a->v[0], force = a->v[1][i], pixel_step = a->v[2][i], gain = a->c[0];
    float plain = 1 / a->s[0], weight = a->s[1];
    float step = plain + gain * (pixel_step - plain), moved = coefficient[i] + step * force;
    coefficient[i] = moved - vic_clip(moved, step * weight);
    return VIC_NO_TERMS;
}

VIC_FORMULA(prox_restrain) {
    float *x = a->v[0], *y = a->v[1], *pull = a->v[2], *foreseen_pull = a->v[3];
    float z = a->v[4][i], step = a->v[5][i], allowed = a->v[6][i];
    float lowest = a->v[7][i], share = a->c[0], give = step / a->c[1];
    float released = z + give * pull[i], confined = allowed * vic_at_least(released, lowest);
    float pulled = (released - confined) / give;
    foreseen_pull[i] = 2 * pulled - pull[i];
    pull[i] = pulled;
    vic_average(x + i, y + i, confined, share);
    return VIC_NO_TERMS;
}

/* The entropy's prox solves out + tau q = aim, with out = m (e^q - mirror e^-q). Newton's method
   starts above the root of a convex function, and so descends to it. */
VIC_FORMULA(prox_entropy) {
    float *out = a->v[0], step = a->v[2][i], m = a->v[3][i], mirror = a->c[0];
    float tau = step * a->s[0], aim = a->v[1][i] - step * a->s[1];
    float sign = mirror > 0 && aim < 0 ? -1.0f : 1.0f;
    aim *= sign;
    float linear = (aim - m * (1 - mirror)) / (tau + m * (1 + mirror));
    float q = vic_log(1 + vic_at_least(aim, 0) / m), size = 0;
    q = linear < q ? linear : q;
#pragma GCC unroll 6
    for (int k = 0; k < VIC_ENTROPY_NEWTON_STEPS; k++) {
        float rising = vic_exp(vic_at_least(q, -40.0f)), falling = mirror / rising;
        size = m * (rising - falling);
        q -= (size + tau * q - aim) / (m * (rising + falling) + tau);
    }
    /* The difference is the more precise where the pixel is bright. */
    size = size > tau ? aim - tau * q : size;
    float result = out[i] = step > 0 ? sign * size : 0;
    return (vic_terms){result, 0};
}

/* How fast the sum of that prox falls with the flux's multiplier. */
VIC_FORMULA(prox_entropy_slope) {
    float z = a->v[0][i], step = a->v[1][i], weight = a->s[0];
    return (vic_terms){step * z / (z + step * weight + VIC_TINY), 0};
}

/* Newton's step for the multiplier, on the flux's logarithm. It runs on one element. */
VIC_FORMULA(prox_entropy_shift) {
    (void)i;
    float wanted = a->c[0], shift = a->s[0], flux = vic_at_least(a->s[1], VIC_TINY);
    float slope = vic_at_least(a->s[2], VIC_TINY);
    return (vic_terms){shift + vic_log(flux / wanted) * flux / slope, 0};
}

VIC_FORMULA(prox_entropy_sum) {
    float x = a->v[0][i], m = a->v[1][i], allowed = a->v[2][i], mirror = a->c[0];
    float positive = x * vic_log(vic_at_least(x / m, VIC_TINY)) - x + m;
    float either = x * vic_asinh(x / (2 * m)) - sqrtf(x * x + 4 * m * m) + 2 * m;
    return (vic_terms){allowed * (mirror > 0 ? either : positive), 0};
}

VIC_FORMULA(prox_magnitude) {
    a->v[0][i] = fabsf(a->v[1][i]);
    return VIC_NO_TERMS;
}

/* The root of how far a pixel stands out from `nearby`, and that times a start for the power
   method: its last vector, with some of the image. */
VIC_FORMULA(prox_contrast) {
    float *root = a->v[0], *vector = a->v[1], size = fabsf(a->v[2][i]), nearby = a->v[3][i];
    float allowed = a->v[4][i], faint = a->c[0], least = a->c[1], stir = a->c[2];
    float contrast = (size + faint) / (vic_at_least(nearby, 0) + faint);
    root[i] = allowed * sqrtf(vic_at_least(contrast, least));
    float value = vector[i] =
        vector[i] / sqrtf(vic_at_least(a->s[0], VIC_TINY)) + stir * vic_at_least(root[i] - 1, 0);
    return (vic_terms){value * value, 0};
}

/* out = root in, over the root of a register's sum of squares if `normalises`. */
VIC_FORMULA(prox_scale) {
    float normalises = a->c[0], norm = normalises > 0 ? sqrtf(vic_at_least(a->s[0], VIC_TINY)) : 1;
    float value = a->v[0][i] = a->v[1][i] * a->v[2][i] / norm;
    return (vic_terms){value * value, 0};
}

VIC_FORMULA(prox_step) {
    float *root = a->v[0], stiffness = a->s[0];
    root[i] *= root[i] / stiffness;
    return VIC_NO_TERMS;
}

VIC_FORMULA(prox_clip) {
    a->v[0][i] = vic_clip(a->v[0][i], a->c[0]);
    return VIC_NO_TERMS;
}

/* Inside the region, takes from the image the synthesis of its clipped coefficients. */
VIC_FORMULA(prox_inpaint) {
    float *x = a->v[0], *y = a->v[1], excess = a->v[2][i], inside = a->v[3][i];
    float lowest = a->c[0], highest = a->c[1], momentum = a->c[2];
    float shrunk = vic_at_least(y[i] - excess, lowest);
    float smoothed = inside > 0 ? (shrunk < highest ? shrunk : highest) : x[i];
    y[i] = smoothed + momentum * (smoothed - x[i]);
    x[i] = smoothed;
    return VIC_NO_TERMS;
}

#endif
