#include "measure/terms.h"

#include <math.h>

/* Of a power's own square: what is left of it below this is rounding. */
#define LEAST_NEW_PART 1e-6

static double product(const double *moments, const double *a, const double *b, int count) {
    double sum = 0;
    for (int j = 0; j < count; j++)
        for (int k = 0; k < count; k++)
            sum += a[j] * b[k] * moments[j + k] / moments[0];
    return sum;
}

vic_polynomials vic_orthonormal_polynomials(const double *moments, int count) {
    vic_polynomials p = {0};
    for (; p.count < count; p.count++) {
        int length = p.count + 1;
        double *next = p.of[p.count];
        next[p.count] = 1;
        double whole = product(moments, next, next, length);
        for (int j = 0; j < p.count; j++) {
            double shared = product(moments, next, p.of[j], length);
            for (int k = 0; k <= j; k++)
                next[k] -= shared * p.of[j][k];
        }
        double left = product(moments, next, next, length);
        if (!(left > LEAST_NEW_PART * whole && left > pow(1e-14, p.count)) && p.count > 0)
            break;
        for (int k = 0; k < length; k++)
            next[k] /= sqrt(left);
    }
    return p;
}
