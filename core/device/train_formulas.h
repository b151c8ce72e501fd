/* Training: the chains of train/pool.c with their loss, and the steps of train/optimiser.c. */
#ifndef VIC_DEVICE_TRAIN_FORMULAS_H
#define VIC_DEVICE_TRAIN_FORMULAS_H

#include "device/step_formulas.h"

/* Where a training chain is going and how far it has got. All are floats, so that the device can
   move it on by itself. */
enum {
    VIC_COURSE_MEAN_STEPS,
    VIC_COURSE_SAMPLE_STEPS,
    VIC_COURSE_PSF_NORM,
    VIC_COURSE_FIRST_SD,
    VIC_COURSE_BOUND,   /* a chain whose rms of x and of sd add up to this is lost */
    VIC_COURSE_RESTART, /* 1 for a chain that is new or lost */
    VIC_COURSE_DRAWS,   /* keys the noise */
    VIC_COURSE_TAKEN,
    VIC_COURSE_SIGMA, /* of the noise in `noisy` */
    VIC_COURSE_RATIO, /* of each sigma to the one before */
    VIC_COURSE_FLOATS,
};

/* Errors beyond this many sd cost in proportion to their size, not to its square. */
#define VIC_LOSS_KNEE 6.0f

VIC_FORMULA(train_sum) {
    return (vic_terms){a->v[0][i], 0};
}

VIC_FORMULA(train_mean) {
    return (vic_terms){a->v[0][i] / (float)a->count, 0};
}

VIC_FORMULA(train_squares) {
    return (vic_terms){a->v[0][i] * a->v[0][i], fabsf(a->v[0][i])};
}

VIC_FORMULA(train_logarithms) {
    return (vic_terms){vic_log(a->v[0][i]), 0};
}

VIC_FORMULA(train_restart) {
    float *x = a->v[0], *sd = a->v[1], *noisy = a->v[2], *course = a->v[3];
    if (course[VIC_COURSE_RESTART] > 0) {
        x[i] = noisy[i] = 0;
        sd[i] = course[VIC_COURSE_FIRST_SD];
    }
    return VIC_NO_TERMS;
}

/* The sum is the chain's precision, and the largest its steps taken. It runs on one element. */
VIC_FORMULA(train_level) {
    float *course = a->v[0] + i;
    float taken = course[VIC_COURSE_TAKEN], sigma = course[VIC_COURSE_SIGMA];
    return (vic_terms){taken < course[VIC_COURSE_MEAN_STEPS] ? 0 : 1 / (sigma * sigma), taken};
}

/* The negative log-likelihood of the truth, with linear tails and more weight on the pixels that
   are most uncertain, and its gradient back through step_update. `unit` is that formula's. */
VIC_FORMULA(train_loss) {
    float *gradient = a->v[0], *output = a->v[1];
    float x = a->v[2][i], sd = a->v[3][i], truth = a->v[4][i], unit = a->v[5][i];
    float least = VIC_SD_FLOOR / a->v[6][VIC_COURSE_PSF_NORM];
    float scale = a->c[0], mean_sd = a->s[0] / (float)a->count;

    float weight = 0.3f + 0.7f * sd / mean_sd;
    weight = VIC_MIN(weight, 30);
    float miss = (x - truth) / sd, t2 = miss * miss + (least / sd) * (least / sd);
    float root = sqrtf(1 + t2 / (VIC_LOSS_KNEE * VIC_LOSS_KNEE));

    float shift = vic_limited(output[i]), growth = vic_limited(output[a->count + i]);
    float e = vic_exp(shift), spread = unit * vic_exp(growth) / sd;
    float by_shift = miss / root * (unit / sd) * (e + 1 / e) / 2;
    float by_growth = (1 - t2 / root) * spread * spread;
    float limit2 = VIC_OUTPUT_LIMIT * VIC_OUTPUT_LIMIT;
    gradient[i] = scale * weight * by_shift * (1 - shift * shift / limit2);
    gradient[a->count + i] = scale * weight * by_growth * (1 - growth * growth / limit2);
    return (vic_terms){weight * (t2 / (root + 1) + vic_log(sd)), 0};
}

/* Moves a chain's course on by a step. Until the diffusion begins, its noise levels follow the
   uncertainty, as the sampler's do. It runs on one element. */
VIC_FORMULA(train_advance) {
    float *course = a->v[0] + i;
    float pixels = a->c[0], x_rms = sqrtf(a->s[0] / pixels), sd_rms = sqrtf(a->s[1] / pixels);
    float top = VIC_MAX(30 * sd_rms, 2 * a->s[2]), bottom = 0.4f * vic_exp(a->s[3] / pixels);
    float levels = VIC_MAX(course[VIC_COURSE_SAMPLE_STEPS] - 1, 1);
    float taken = course[VIC_COURSE_TAKEN] + 1;
    int kept = x_rms + sd_rms < course[VIC_COURSE_BOUND];
    if (kept && taken <= course[VIC_COURSE_MEAN_STEPS]) {
        course[VIC_COURSE_SIGMA] = top;
        course[VIC_COURSE_RATIO] = vic_exp(vic_log(bottom / top) / levels);
    } else {
        course[VIC_COURSE_SIGMA] *= course[VIC_COURSE_RATIO];
    }
    course[VIC_COURSE_TAKEN] = kept ? taken : 0;
    course[VIC_COURSE_RESTART] = kept ? 0 : 1;
    course[VIC_COURSE_DRAWS] += 1;
    return VIC_NO_TERMS;
}

/* The true chain: draws the next noisy copy given the last one and the sky. */
VIC_FORMULA(train_diffuse) {
    float *noisy = a->v[0], *truth = a->v[1], *course = a->v[2];
    float ratio = course[VIC_COURSE_RATIO];
    float keep = course[VIC_COURSE_TAKEN] <= course[VIC_COURSE_MEAN_STEPS] ? 0 : ratio * ratio;
    vic_random_key key = a->key;
    key.step = (uint32_t)course[VIC_COURSE_DRAWS];
    float noise = course[VIC_COURSE_SIGMA] * sqrtf(1 - keep) * vic_random_normal(key, i).re;
    noisy[i] = keep * noisy[i] + (1 - keep) * truth[i] + noise;
    return VIC_NO_TERMS;
}

/* Scales to unit norm, unless the norm is below a constant. What is not finite becomes zero. */
VIC_FORMULA(train_normalise) {
    float *values = a->v[0];
    float least = a->c[0], norm = sqrtf(a->s[0]);
    values[i] = norm < INFINITY ? values[i] / VIC_MAX(norm, least) : 0;
    return VIC_NO_TERMS;
}

/* Nesterov's momentum, which Muon then orthogonalises. */
VIC_FORMULA(train_momentum) {
    float *update = a->v[0], *momentum = a->v[1], *gradient = a->v[2];
    float keep = a->c[0];
    float moved = momentum[i] = keep * momentum[i] + (1 - keep) * gradient[i];
    update[i] = keep * moved + (1 - keep) * gradient[i];
    return VIC_NO_TERMS;
}

VIC_FORMULA(train_descend) {
    float *weights = a->v[0], *update = a->v[1];
    float decay = a->c[0], rate = a->s[0];
    weights[i] -= rate * (update[i] + decay * weights[i]);
    return VIC_NO_TERMS;
}

/* Both scalars allow for the moments' start at zero. */
VIC_FORMULA(train_adam) {
    float *weights = a->v[0], *mean = a->v[1], *square = a->v[2], gradient = a->v[3][i];
    float keep_mean = a->c[0], keep_square = a->c[1], rate = a->s[0], filled = a->s[1];
    float m = mean[i] = keep_mean * mean[i] + (1 - keep_mean) * gradient;
    float v = square[i] = keep_square * square[i] + (1 - keep_square) * gradient * gradient;
    weights[i] -= rate * m / (sqrtf(v / filled) + 1e-8f);
    return VIC_NO_TERMS;
}

/* Ends a step: the average follows the weights, and the gradient is cleared. */
VIC_FORMULA(train_average) {
    float *average = a->v[0], *weights = a->v[1], *gradient = a->v[2];
    average[i] += a->s[0] * (weights[i] - average[i]);
    gradient[i] = 0;
    return VIC_NO_TERMS;
}

VIC_FORMULA(train_swap) {
    float first = a->v[0][i];
    a->v[0][i] = a->v[1][i];
    a->v[1][i] = first;
    return VIC_NO_TERMS;
}

#endif
