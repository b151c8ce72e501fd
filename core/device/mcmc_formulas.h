/* The samplers of core/mcmc. A chain's image is centre + d, and its coefficients are origin + c.
   `step` is each pixel's own step length, and 0 outside the mask. A pixel that falls below `wall`,
   which is 0 or minus infinity, is mirrored. */
#ifndef VIC_DEVICE_MCMC_FORMULAS_H
#define VIC_DEVICE_MCMC_FORMULAS_H

#include "device/formula.h"

/* Box and Muller's pair, without calls. Two bits pick the quadrant, so short series will do. */
VIC_ELEMENTARY vic_complex vic_normal_pair(uint32_t radius_bits, uint32_t angle_bits) {
    float squared = -2 * vic_log(((float)(int32_t)(radius_bits >> 1) + 0.5f) * 0x1p-31f);
    float radius = sqrtf(VIC_MAX(squared, 0.0f));
    float t = (float)(int32_t)(angle_bits << 2) * (float)(M_PI_4 * 0x1p-31), t2 = t * t;
    float sine = t * (1 - t2 * (1 / 6.0f - t2 * (1 / 120.0f - t2 * (1 / 5040.0f))));
    float cosine = 1 - t2 * (0.5f - t2 * (1 / 24.0f - t2 * (1 / 720.0f - t2 * (1 / 40320.0f))));
    radius = angle_bits >> 31 ? -radius : radius;
    return (vic_complex){radius * (angle_bits >> 30 & 1 ? sine : cosine),
                         radius * (angle_bits >> 30 & 1 ? cosine : sine)};
}

/* Four standard normal values for each element, one in each quarter of the operand. */
VIC_FORMULA(mcmc_normals) {
    philox4x32_ctr_t bits = vic_random_bits(a->key, i);
    vic_complex first = vic_normal_pair(bits.v[0], bits.v[1]);
    vic_complex second = vic_normal_pair(bits.v[2], bits.v[3]);
    a->v[0][i] = first.re;
    a->v[0][i + a->count] = first.im;
    a->v[0][i + 2 * a->count] = second.re;
    a->v[0][i + 3 * a->count] = second.im;
    return VIC_NO_TERMS;
}

/* out = x y / sqrt(norm) if `normalises`, or else x y; and the sum of its squares. */
VIC_FORMULA(mcmc_product) {
    float *out = a->v[0], *x = a->v[1], *y = a->v[2];
    float normalises = a->c[0], norm = a->s[0];
    float value = out[i] = x[i] * y[i] * (normalises ? 1 / sqrtf(VIC_MAX(norm, VIC_TINY)) : 1);
    return (vic_terms){value * value, 0};
}

/* The gradient of the prior's Moreau envelope, (c - prox c) / lambda. For a Laplace prior the
   limit is 1; a Gaussian one has none. */
VIC_FORMULA(mcmc_slope) {
    float *slope = a->v[0], *c = a->v[1], *origin = a->v[2], *weight = a->v[3];
    float sharpness = a->c[0], limit = a->c[1];
    float unbounded = sharpness * weight[i] * (origin[i] + c[i]);
    slope[i] = weight[i] * VIC_CLAMP(unbounded, -limit, limit);
    return VIC_NO_TERMS;
}

/* Adds the data's gradient to the prior's. `response` is H d. */
VIC_FORMULA(mcmc_gradient) {
    float *gradient = a->v[0], *response = a->v[1], *residual = a->v[2];
    gradient[i] += response[i] - residual[i];
    return VIC_NO_TERMS;
}

/* Half of chi-squared, less that of the centre. */
VIC_FORMULA(mcmc_misfit) {
    float *d = a->v[0], *response = a->v[1], *residual = a->v[2];
    return (vic_terms){d[i] * (0.5f * response[i] - residual[i]), 0};
}

/* The unsmoothed prior's potential at c, less that at `other` times `share`. */
VIC_FORMULA(mcmc_penalty) {
    float *c = a->v[0], *other = a->v[1], *origin = a->v[2], *weight = a->v[3];
    float is_gaussian = a->c[0], share = a->c[1];
    float here = weight[i] * fabsf(origin[i] + c[i]);
    float there = weight[i] * fabsf(origin[i] + share * other[i]);
    return (vic_terms){(here - there) * (is_gaussian ? 0.5f * (here + there) : 1), 0};
}

/* A leapfrog step, with the momentum renewed in part halfway through the drift. */
VIC_FORMULA(mcmc_leap) {
    float *d = a->v[0], *momentum = a->v[1], *gradient = a->v[2], *noise = a->v[3];
    float step = a->v[4][i], centre = a->v[5][i], inertia = a->v[6][i];
    float renews = a->c[0], wall = a->c[1];
    float kept = renews ? inertia : 1, fresh = sqrtf(1 - kept * kept);
    float kicked = momentum[i] - step * gradient[i], renewed = kept * kicked + fresh * noise[i];
    float moved = d[i] + 0.5f * step * (kicked + renewed);
    d[i] = centre + moved < wall ? -2 * centre - moved : moved;
    momentum[i] = centre + moved < wall ? -renewed : renewed;
    return VIC_NO_TERMS;
}

/* A Langevin step that also goes `back` of the way to an earlier point, as SK-ROCK's stages do.
   Unless it `holds` that point, the one that it leaves takes its place. */
VIC_FORMULA(mcmc_stage) {
    float *d = a->v[0], *earlier = a->v[1], *gradient = a->v[2], *noise = a->v[3];
    float step = a->v[4][i], centre = a->v[5][i];
    float drift = a->c[0], jitter = a->c[1], wall = a->c[2], back = a->c[3], holds = a->c[4];
    float here = d[i], there = earlier[i];
    float moved =
        here + back * (there - here) + step * (jitter * noise[i] - drift * step * gradient[i]);
    float left = holds ? there : here;
    d[i] = centre + moved < wall ? -2 * centre - moved : moved;
    earlier[i] = centre + moved < wall ? -2 * centre - left : left;
    return VIC_NO_TERMS;
}

/* The logarithm of a normal density with its mirror image added, less a constant. */
VIC_ELEMENTARY float vic_log_folded(float to, float mean, float centre, float precision,
                                    float wall) {
    float excess = -2 * (centre + to) * (centre + mean) * precision;
    float mirror = VIC_MAX(excess, 0.0f) + vic_log(1 + vic_exp(-fabsf(excess)));
    return (wall == 0 ? mirror : 0) - 0.5f * (to - mean) * (to - mean) * precision;
}

/* The logarithm of the Metropolis ratio for a Langevin step from `old`, but for the prior. */
VIC_FORMULA(mcmc_odds) {
    float d = a->v[0][i], response = a->v[1][i], gradient = a->v[2][i];
    float old = a->v[3][i], old_response = a->v[4][i], old_gradient = a->v[5][i];
    float step = a->v[6][i], centre = a->v[7][i], residual = a->v[8][i];
    float drift = a->c[0] * step * step, wall = a->c[1];
    float precision = step > 0 ? 0.5f / drift : 0;
    float forth = vic_log_folded(d, old - drift * old_gradient, centre, precision, wall);
    float back = vic_log_folded(old, d - drift * gradient, centre, precision, wall);
    return (vic_terms){back - forth - (d - old) * (0.5f * (response + old_response) - residual), 0};
}

/* On one element. The verdict is 1 or 0, and the float after it sums the chances. */
VIC_FORMULA(mcmc_decide) {
    float *verdict = a->v[0];
    float log_ratio = a->s[0] - a->s[1];
    float chance = log_ratio > -80 ? vic_exp(VIC_MIN(log_ratio, 0.0f)) : 0;
    verdict[i] = vic_random_uniform(a->key, i) < chance ? 1 : 0;
    verdict[i + 1] += chance;
    return VIC_NO_TERMS;
}

/* Makes the two the same: the new one if it was accepted. */
VIC_FORMULA(mcmc_keep) {
    float *proposed = a->v[0], *old = a->v[1], accepted = a->v[2][0];
    float yes = proposed[i], no = old[i];
    proposed[i] = old[i] = accepted ? yes : no;
    return VIC_NO_TERMS;
}

/* A Laplace density is a mixture of Gaussians, whose precision given the coefficient is inverse
   Gaussian (drawn as by Michael, Schucany and Haas). `pull` gets the prior's share of the random
   right-hand side. */
VIC_FORMULA(mcmc_precisions) {
    float *precision = a->v[0], *pull = a->v[1], *c = a->v[2], *origin = a->v[3];
    float weight = a->v[4][i], is_gaussian = a->c[0];
    vic_complex normal = vic_random_normal(a->key, i);
    float size = weight * fabsf(origin[i] + c[i]) + 1e-6f, half = 0.5f * normal.re * normal.re;
    float root = size + half + sqrtf(half * (half + 2 * size));
    float variance =
        vic_random_uniform(a->key, i) * (root + size) < root ? root : size * size / root;
    float drawn = precision[i] = weight * weight / (is_gaussian ? 1 : variance);
    pull[i] = sqrtf(drawn) * normal.im - drawn * origin[i];
    return VIC_NO_TERMS;
}

/* Chebyshev's recurrence, from H times the newest term, and the series' sum. */
VIC_FORMULA(mcmc_chebyshev) {
    float *newest = a->v[0], *older = a->v[1], *response = a->v[2], *sum = a->v[3];
    float scale = a->c[0], gain = a->c[1], coefficient = a->c[2];
    float next = gain * (scale * response[i] - newest[i]) - older[i];
    older[i] = newest[i];
    newest[i] = next;
    sum[i] += coefficient * next;
    return VIC_NO_TERMS;
}

/* The other four are conjugate gradients, preconditioned by the squares of the steps. The matrix
   times a vector is `response` + `pull`. */
VIC_FORMULA(mcmc_remainder) {
    float *remainder = a->v[0], *direction = a->v[1], *response = a->v[2], *pull = a->v[3];
    float step = a->v[4][i], residual = a->v[5][i];
    float left = remainder[i] += residual - response[i] - pull[i];
    direction[i] = step * step * left;
    return (vic_terms){direction[i] * left, 0};
}

VIC_FORMULA(mcmc_curvature) {
    float *direction = a->v[0], *response = a->v[1], *pull = a->v[2];
    return (vic_terms){direction[i] * (response[i] + pull[i]), 0};
}

/* An item that has met the tolerance stands still, so that it does not depend on its batch. */
VIC_FORMULA(mcmc_descend) {
    float *d = a->v[0], *remainder = a->v[1], *direction = a->v[2], *response = a->v[3];
    float *pull = a->v[4], step = a->v[5][i];
    float tolerance = a->c[0], squares = a->s[0], curvature = a->s[1];
    float length = squares > tolerance && curvature > 0 ? squares / curvature : 0;
    float left = remainder[i] -= length * (response[i] + pull[i]);
    d[i] += length * direction[i];
    return (vic_terms){step * step * left * left, 0};
}

VIC_FORMULA(mcmc_turn) {
    float *direction = a->v[0], *remainder = a->v[1], step = a->v[2][i];
    float squares = a->s[0], previous = a->s[1];
    direction[i] =
        step * step * remainder[i] + squares / VIC_MAX(previous, VIC_TINY) * direction[i];
    return VIC_NO_TERMS;
}

#endif
