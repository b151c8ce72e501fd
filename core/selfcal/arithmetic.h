/* Complex arithmetic, without the checks for infinities that C's own makes. */
#ifndef VIC_SELFCAL_ARITHMETIC_H
#define VIC_SELFCAL_ARITHMETIC_H

#include "base/numbers.h"

VIC_ELEMENTARY vic_complex vic_times(vic_complex a, vic_complex b) {
    return (vic_complex){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

/* a times the conjugate of b. */
VIC_ELEMENTARY vic_complex vic_correlate(vic_complex a, vic_complex b) {
    return (vic_complex){a.re * b.re + a.im * b.im, a.im * b.re - a.re * b.im};
}

VIC_ELEMENTARY vic_complex vic_scaled(vic_complex a, float factor) {
    return (vic_complex){a.re * factor, a.im * factor};
}

VIC_ELEMENTARY vic_complex vic_minus(vic_complex a, vic_complex b) {
    return (vic_complex){a.re - b.re, a.im - b.im};
}

VIC_ELEMENTARY float vic_power(vic_complex a) {
    return a.re * a.re + a.im * a.im;
}

#endif
