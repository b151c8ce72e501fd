/* Rounding and exp(2 pi i x) without branches or library calls, so that loops over them vectorise.
 */
#ifndef VIC_BASE_PHASOR_H
#define VIC_BASE_PHASOR_H

#include "base/numbers.h"
#include "base/simd_vector.h"

/* For |x| below 2^51. */
VIC_ELEMENTARY double vic_nearest(double x) {
    return (x + 0x1.8p52) - 0x1.8p52;
}

/* Good to about 1e-7. */
VIC_ELEMENTARY vic_complex vic_phasor(double turns) {
    float half_turns = 2 * (float)(turns - vic_nearest(turns));
    float flips = (half_turns + 0x1.8p23F) - 0x1.8p23F;
    float x = (half_turns - flips) * (float)M_PI, square = x * x;
    float sign = 1 - 2 * flips * flips;
    float sine = 1, cosine = 1;
    VIC_UNROLL
    for (int n = 12; n > 0; n -= 2) {
        sine = 1 - sine * square * (1.0F / (float)(n * (n + 1)));
        cosine = 1 - cosine * square * (1.0F / (float)(n * (n - 1)));
    }
    return (vic_complex){sign * cosine, sign * x * sine};
}

/* `value` times exp(2 pi i turns). */
VIC_ELEMENTARY vic_complex vic_turned(vic_complex value, double turns) {
    vic_complex by = vic_phasor(turns);
    return (vic_complex){value.re * by.re - value.im * by.im, value.re * by.im + value.im * by.re};
}

#endif
