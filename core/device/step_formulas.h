/* One step of VIC-DDPM, for diffusion/chain.c. The network was trained on exactly these inputs.

   Images are in units of the dirty image's noise. x is the estimate, sd its uncertainty, and
   `noisy` a copy of the sky whose noise has variance 1 / precision. `allowed` is 1 inside the mask
   and 0 outside. */
#ifndef VIC_DEVICE_STEP_FORMULAS_H
#define VIC_DEVICE_STEP_FORMULAS_H

#include "device/formula.h"

enum {
    VIC_IMAGE_FEATURES = 12,
    VIC_TOKEN_FEATURES = 26,
    VIC_SCALAR_FEATURES = 16,
    VIC_CHANGING_SCALARS = 5,
};

/* The least uncertainty of a pixel, times the PSF's norm. */
#define VIC_SD_FLOOR 0.01f

/* No pixel is more uncertain than the noisy copy alone leaves it. */
VIC_ELEMENTARY float vic_capped_sd(float sd, float precision) {
    return sd / sqrtf(1 + precision * sd * sd);
}

/* The uncertainty of a white sky with the dirty image's rms. */
VIC_ELEMENTARY float vic_first_sd(float dirty_rms, float psf_norm) {
    return VIC_MAX(dirty_rms, 1) / psf_norm;
}

/* Sets the registers `sum` and `largest` to two constants. It runs on one element. */
VIC_FORMULA(step_set) {
    (void)i;
    return (vic_terms){a->c[0], a->c[1]};
}

/* Writes a register, times a constant. It runs on one element. */
VIC_FORMULA(step_store) {
    a->v[0][i] = a->c[0] * a->s[0];
    return VIC_NO_TERMS;
}

VIC_FORMULA(step_start) {
    float *x = a->v[0], *sd = a->v[1], *noisy = a->v[2];
    x[i] = noisy[i] = 0;
    sd[i] = vic_first_sd(sqrtf(a->s[1] / (float)a->count), a->s[0]);
    return VIC_NO_TERMS;
}

VIC_FORMULA(step_confine) {
    float *out = a->v[0], *image = a->v[1], *allowed = a->v[2];
    out[i] = image[i] * allowed[i];
    return VIC_NO_TERMS;
}

/* Sets up the solve. `residual` holds H x on entry. */
VIC_FORMULA(step_pose) {
    float *residual = a->v[0], *rhs = a->v[1], *s = a->v[2];
    float *dirty = a->v[3], *x = a->v[4], *sd = a->v[5], *noisy = a->v[6], *allowed = a->v[7];
    float precision = a->s[0];
    float misfit = residual[i] = dirty[i] - residual[i];
    rhs[i] = misfit + precision * (noisy[i] - x[i]);
    s[i] = allowed[i] * vic_capped_sd(sd[i], precision);
    return (vic_terms){sd[i] * sd[i], 0};
}

/* Moves x by the solution d. `left` holds H d on entry, and then what is left of the residual. */
VIC_FORMULA(step_solved) {
    float *x = a->v[0], *left = a->v[1], *d = a->v[2], *residual = a->v[3];
    left[i] = residual[i] - left[i];
    x[i] += d[i];
    return VIC_NO_TERMS;
}

VIC_FORMULA(step_images) {
    float *out = a->v[0] + i;
    float x = a->v[1][i], sd = a->v[2][i], d = a->v[3][i], dirty = a->v[4][i];
    float residual = a->v[5][i], left = a->v[6][i], noisy = a->v[7][i];
    float fine_blur = a->v[8][i], coarse_blur = a->v[9][i];
    float precision = a->s[0], psf_norm = a->s[1], left_rms = sqrtf(a->s[2]);

    size_t plane = a->count;

    float per_sd = 1 / sd, share = precision * sd * sd;
    out[0 * plane] = vic_asinh(x * per_sd) / 2;
    out[1 * plane] = vic_asinh(4 * d * per_sd) / 2;
    out[2 * plane] = vic_log(sd * psf_norm) / 4;
    out[3 * plane] = vic_asinh(x * psf_norm) * 0.2f;
    out[4 * plane] = vic_asinh((x - fine_blur) * per_sd * 2);
    out[5 * plane] = vic_asinh((x - coarse_blur) * per_sd);
    out[6 * plane] = vic_asinh(dirty) * 0.2f;
    out[7 * plane] = vic_asinh(residual) / 2;
    out[8 * plane] = vic_asinh(left) / 2;
    out[9 * plane] = vic_asinh(left / VIC_MAX(left_rms, 1e-3f));
    out[10 * plane] = vic_asinh((noisy - x) * sqrtf(precision / (1 + share)));
    out[11 * plane] = vic_asinh(8 * sqrtf(share)) / 3;
    return VIC_NO_TERMS;
}

/* Token i: the coverage's features, then the power of the dirty image, and of what is left, against
   the power of pure noise. */
VIC_FORMULA(step_tokens) {
    float *token = a->v[0] + i * VIC_TOKEN_FEATURES;
    float *dirty_power = a->v[1], *left_power = a->v[2], *noise_power = a->v[3];
    const float *coverage = a->v[4] + i * VIC_TOKEN_FEATURES;
    for (int k = 0; k < VIC_TOKEN_FEATURES - 2; k++)
        token[k] = coverage[k];
    token[VIC_TOKEN_FEATURES - 2] = vic_log(1 + dirty_power[i] / noise_power[i]) / 10;
    token[VIC_TOKEN_FEATURES - 1] = vic_log(left_power[i] / noise_power[i] + 0.1f) / 4;
    return VIC_NO_TERMS;
}

/* The scalars that change from step to step, then the problem's own. It runs on one element. */
VIC_FORMULA(step_scalars) {
    float *out = a->v[0] + i, *fixed = a->v[1];
    float precision = a->s[0], psf_norm = a->s[1], steps_taken = a->s[2], pixels = a->c[0];
    float sd_rms = sqrtf(a->s[3] / pixels), left_rms = sqrtf(a->s[4]);
    out[0] = 1 / (1 + steps_taken);
    out[1] = precision > 0;
    out[2] = vic_asinh(30 * sqrtf(precision) * sd_rms) / 4;
    out[3] = vic_asinh(30 * sqrtf(precision) / psf_norm) / 4;
    out[4] = vic_log(VIC_MAX(left_rms, 0.1f)) / 2;
    for (int k = VIC_CHANGING_SCALARS; k < VIC_SCALAR_FEATURES; k++)
        out[k] = fixed[k];
    return VIC_NO_TERMS;
}

/* The network's outputs saturate at this size. */
#define VIC_OUTPUT_LIMIT 6.0f

VIC_ELEMENTARY float vic_limited(float output) {
    return VIC_OUTPUT_LIMIT * vic_tanh(output / VIC_OUTPUT_LIMIT);
}

/* Applies the network's two planes: a correction in units of the uncertainty, and a new one.
 Outside the mask x stays, but sd may fall as it would: a cliff in sd makes the network diverge. */
VIC_FORMULA(step_update) {
    float *x = a->v[0], *sd = a->v[1], *output = a->v[2], *allowed = a->v[3];
    float precision = a->s[0], psf_norm = a->s[1];
    float unit = vic_capped_sd(sd[i], precision), least = VIC_SD_FLOOR / psf_norm;
    float spread = unit * vic_exp(vic_limited(output[a->count + i]));
    spread = allowed[i] > 0 ? spread : VIC_MIN(spread, unit);
    x[i] += allowed[i] * unit * vic_sinh(vic_limited(output[i]));
    sd[i] = sqrtf(spread * spread + least * least);
    return VIC_NO_TERMS;
}

#endif
