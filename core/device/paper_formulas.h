/* Algorithms 1 and 2 of the VIC-DDPM paper, for core/paper. A clean image runs from -1 to 1. */
#ifndef VIC_DEVICE_PAPER_FORMULAS_H
#define VIC_DEVICE_PAPER_FORMULAS_H

#include "device/formula.h"

enum {
    VIC_PAPER_DRAW_BITS = 20 /* that each of two floats holds exactly */
};

/* A timestep. It lies on the device as floats, so that one recorded step serves for all. */
typedef struct {
    float signal, spread; /* x_t = signal x_0 + spread N(0, 1) */
    /* The step back: from_noisy x_t + from_clean x_0 + sigma N(0, 1). */
    float from_noisy, from_clean, sigma;
    float draw_low, draw_high; /* the `step` of the random key */
} vic_paper_level;

VIC_ELEMENTARY float vic_paper_noise(const vic_item *a, const vic_paper_level *level, size_t i) {
    vic_random_key key = a->key;
    key.step = (uint32_t)level->draw_low + ((uint32_t)level->draw_high << VIC_PAPER_DRAW_BITS);
    return vic_random_normal(key, i).re;
}

VIC_FORMULA(paper_diffuse) {
    float *noisy = a->v[0], *noise = a->v[1], *clean = a->v[2];
    const vic_paper_level *level = (const vic_paper_level *)a->v[3];
    float drawn = noise[i] = vic_paper_noise(a, level, i);
    noisy[i] = level->signal * clean[i] + level->spread * drawn;
    return VIC_NO_TERMS;
}

/* Sums the squared errors, and gives the gradient of `weight` times that sum. */
VIC_FORMULA(paper_loss) {
    float *gradient = a->v[0], *estimate = a->v[1], *noise = a->v[2];
    float weight = a->c[0], miss = estimate[i] - noise[i];
    gradient[i] = 2 * weight * miss;
    return (vic_terms){miss * miss, 0};
}

/* Equation 12 by way of the clean image that the estimated noise implies. That image is held to its
   range, since near t = T it magnifies the network's errors 20,000 times. */
VIC_FORMULA(paper_reverse) {
    float *x = a->v[0], *estimate = a->v[1], *allowed = a->v[2];
    const vic_paper_level *level = (const vic_paper_level *)a->v[3];
    float clean = (x[i] - level->spread * estimate[i]) / level->signal;
    clean = clean > 1 ? 1 : clean;
    clean = clean < -1 || allowed[i] == 0 ? -1 : clean;
    x[i] = level->from_noisy * x[i] + level->from_clean * clean +
           level->sigma * vic_paper_noise(a, level, i);
    return VIC_NO_TERMS;
}

#endif
