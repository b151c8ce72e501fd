/* F(4, 3) along one axis, by interpolation at 0, +-a, +-b and infinity. These points round less
   than the usual +-1, +-2, at the same cost. */
#ifndef VIC_DEVICE_CPU_WINOGRAD_H
#define VIC_DEVICE_CPU_WINOGRAD_H

#include "base/simd_vector.h"

#define WINOGRAD_A 0.625f
#define WINOGRAD_B 1.5f
/* One over the Lagrange denominator of the points +-p, where the others are 0 and +-q. */
#define WINOGRAD_PER(p, q) (1 / (2 * (p) * (p) * ((p) * (p) - (q) * (q))))
#define WINOGRAD_PER_A WINOGRAD_PER(WINOGRAD_A, WINOGRAD_B)
#define WINOGRAD_PER_B WINOGRAD_PER(WINOGRAD_B, WINOGRAD_A)

/* Three taps to six points: their polynomial over the point's Lagrange denominator. */
VIC_INLINE void winograd_taps(const vic_floats *in, vic_floats *out, int out_stride) {
    const float a = WINOGRAD_A, b = WINOGRAD_B, a2 = a * a, b2 = b * b;
    const float per_a = WINOGRAD_PER_A, per_b = WINOGRAD_PER_B;
    vic_floats even_a = in[0] + a2 * in[2], even_b = in[0] + b2 * in[2];
    out[0 * out_stride] = in[0] * (1 / (a2 * b2));
    out[1 * out_stride] = (even_a + a * in[1]) * per_a;
    out[2 * out_stride] = (even_a - a * in[1]) * per_a;
    out[3 * out_stride] = (even_b + b * in[1]) * per_b;
    out[4 * out_stride] = (even_b - b * in[1]) * per_b;
    out[5 * out_stride] = in[2];
}

/* Six pixels to six points. */
VIC_INLINE void winograd_in(const vic_floats *in, vic_floats *out, int out_stride) {
    const float a = WINOGRAD_A, b = WINOGRAD_B, a2 = a * a, b2 = b * b;
    vic_floats even_a = in[4] - b2 * in[2], odd_a = in[3] - b2 * in[1];
    vic_floats even_b = in[4] - a2 * in[2], odd_b = in[3] - a2 * in[1];
    out[0 * out_stride] = even_a - a2 * in[2] + a2 * b2 * in[0];
    out[1 * out_stride] = even_a + a * odd_a;
    out[2 * out_stride] = even_a - a * odd_a;
    out[3 * out_stride] = even_b + b * odd_b;
    out[4 * out_stride] = even_b - b * odd_b;
    out[5 * out_stride] = in[5] - (a2 + b2) * in[3] + a2 * b2 * in[1];
}

/* Six products to four pixels. */
VIC_INLINE void winograd_out(const vic_floats *in, vic_floats *out, int out_stride) {
    const float a = WINOGRAD_A, b = WINOGRAD_B;
    vic_floats even_a = in[1] + in[2], odd_a = in[1] - in[2];
    vic_floats even_b = in[3] + in[4], odd_b = in[3] - in[4];
    out[0 * out_stride] = in[0] + even_a + even_b;
    out[1 * out_stride] = a * odd_a + b * odd_b;
    out[2 * out_stride] = a * a * even_a + b * b * even_b;
    out[3 * out_stride] = in[5] + a * a * a * odd_a + b * b * b * odd_b;
}

/* The transpose of winograd_out: four pixels' gradients to those of six products. */
VIC_INLINE void winograd_out_backward(const vic_floats *in, vic_floats *out, int out_stride) {
    const float a = WINOGRAD_A, b = WINOGRAD_B;
    vic_floats even_a = in[0] + a * a * in[2], odd_a = a * in[1] + a * a * a * in[3];
    vic_floats even_b = in[0] + b * b * in[2], odd_b = b * in[1] + b * b * b * in[3];
    out[0 * out_stride] = in[0];
    out[1 * out_stride] = even_a + odd_a;
    out[2 * out_stride] = even_a - odd_a;
    out[3 * out_stride] = even_b + odd_b;
    out[4 * out_stride] = even_b - odd_b;
    out[5 * out_stride] = in[3];
}

/* The transpose of winograd_taps: six points' gradients to those of three taps. */
VIC_INLINE void winograd_taps_backward(const vic_floats *in, vic_floats *out, int out_stride) {
    const float a = WINOGRAD_A, b = WINOGRAD_B, a2 = a * a, b2 = b * b;
    vic_floats even_a = (in[1] + in[2]) * WINOGRAD_PER_A, odd_a = (in[1] - in[2]) * WINOGRAD_PER_A;
    vic_floats even_b = (in[3] + in[4]) * WINOGRAD_PER_B, odd_b = (in[3] - in[4]) * WINOGRAD_PER_B;
    out[0 * out_stride] = in[0] * (1 / (a2 * b2)) + even_a + even_b;
    out[1 * out_stride] = a * odd_a + b * odd_b;
    out[2 * out_stride] = in[5] + a2 * even_a + b2 * even_b;
}

#endif
