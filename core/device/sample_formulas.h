/* What diffusion/spread.c does to a sample's deviation from the mean. `sd` is the mean's
   uncertainty, and 0 outside the mask. */
#ifndef VIC_DEVICE_SAMPLE_FORMULAS_H
#define VIC_DEVICE_SAMPLE_FORMULAS_H

#include "device/formula.h"

VIC_FORMULA(sample_white) {
    a->v[0][i] = vic_random_normal(a->key, i).re;
    return VIC_NO_TERMS;
}

/* `moved` and `nearby_sd` are the deviation and sd under one blur, so their term repeats the flux
   that a neighbourhood gained or lost, where it is least certain. `freedom` gets how far the data
   may then move the pixel. */
VIC_FORMULA(sample_widen) {
    float *deviation = a->v[0], *freedom = a->v[1];
    float sd = a->v[2][i], moved = a->v[3][i], nearby_sd = a->v[4][i], smooth_noise = a->v[5][i];
    float gain = a->c[0], echo = a->c[1], haze = a->c[2], level = a->c[3], slack = a->c[4];
    float broad = echo * moved / VIC_MAX(nearby_sd, VIC_TINY) + haze * smooth_noise +
                  level * vic_random_normal(a->key, 0).re;
    float wide = deviation[i] = gain * deviation[i] + sd * broad;
    freedom[i] = sqrtf(sd * sd + slack * slack * wide * wide);
    return VIC_NO_TERMS;
}

/* Sets up the solve that takes H deviation, which `rhs` holds on entry, to the noise. A sample
   whose misfit is within the limit stays as it is. */
VIC_FORMULA(sample_pose) {
    float *rhs = a->v[0], *s = a->v[1], *noise = a->v[2], *freedom = a->v[3];
    float limit = a->c[0], peak_per_rms = a->c[1], misfit = a->s[0];
    float noise_rms = sqrtf(a->s[1] / (float)a->count);
    float peak = peak_per_rms * sqrtf(misfit / (float)a->count);
    float free_to_move = VIC_MIN(freedom[i], peak);
    rhs[i] = noise[i] / VIC_MAX(noise_rms, VIC_TINY) - rhs[i];
    s[i] = misfit > limit ? free_to_move : 0;
    return VIC_NO_TERMS;
}

#endif
