/* Daubechies' filters, by spectral factorisation. */
#include "wavelet/dictionary.h"

#include <complex.h>

#include "base/numbers.h"

enum {
    ROOT_SWEEPS = 40
};

/* The roots of sum_k C(order - 1 + k, k) y^k, for k below `order`, by Durand and Kerner. */
static void find_roots(int order, double complex *roots) {
    int degree = order - 1;
    double terms[VIC_MAX_WAVELET_ORDER] = {1};
    for (int k = 1; k <= degree; k++) {
        terms[k] = terms[k - 1] * (degree + k) / k;
        roots[k - 1] = 0.4 * cexp(I * (2 * M_PI * k / degree + 0.3));
    }
    for (int sweep = 0; sweep < ROOT_SWEEPS; sweep++)
        for (int i = 0; i < degree; i++) {
            double complex value = 0, slope = terms[degree];
            for (int k = degree; k >= 0; k--)
                value = value * roots[i] + terms[k];
            for (int k = 0; k < degree; k++)
                slope *= k == i ? 1 : roots[i] - roots[k];
            roots[i] -= value / slope;
        }
}

/* The filter has `order` zeros at -1, and one inside the unit circle for each root y, where
   z + 1 / z = 2 - 4 y. */
static void make_taps(int order, float *taps) {
    double complex roots[VIC_MAX_WAVELET_ORDER], product[2 * VIC_MAX_WAVELET_ORDER] = {M_SQRT2};
    find_roots(order, roots);
    for (int k = 0; k < 2 * order - 1; k++) {
        double complex zero = -1;
        if (k < order - 1) {
            double complex middle = 1 - 2 * roots[k];
            zero = middle + csqrt(middle * middle - 1);
            zero = cabs(zero) < 1 ? zero : 1 / zero;
        }
        for (int i = k + 1; i >= 0; i--)
            product[i] = (product[i] - (i ? zero * product[i - 1] : 0)) / (1 - zero);
    }
    for (int i = 0; i < 2 * order; i++)
        taps[i] = (float)creal(product[i]);
}

vic_filter_bank vic_filter_bank_of(vic_dictionary dictionary, int nx, int ny) {
    vic_filter_bank bank = {.nx = nx, .ny = ny, .scale = 1 / sqrtf(vic_basis_count(dictionary))};
    while (bank.levels < dictionary.levels && VIC_MIN(nx, ny) >> bank.levels >= 2)
        bank.levels++;
    for (int order = 0; order <= VIC_MAX_WAVELET_ORDER; order++)
        if (dictionary.bases >> order & 1) {
            bank.bases[bank.basis_count].order = order;
            if (order)
                make_taps(order, bank.bases[bank.basis_count].taps);
            bank.basis_count++;
        }
    return bank;
}
