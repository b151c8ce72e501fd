/* The direction from which a set of phases looks most alike. */
#ifndef VIC_CALIBRATE_FRINGE_SEARCH_H
#define VIC_CALIBRATE_FRINGE_SEARCH_H

#include <complex.h>
#include <stddef.h>

#include "base/error.h"
#include "base/numbers.h"

/* A point source at (l, m) gives `phasor` the phase 2 pi (u l + v m + w (n - 1)). */
typedef struct {
    double complex phasor; /* of modulus 1 */
    double uvw[3];         /* wavelengths */
    double weight;
} vic_fringe;

static inline double vic_squared(double complex z) {
    return creal(z) * creal(z) + cimag(z) * cimag(z);
}

static inline double vic_uv_length(const double *uvw) {
    return sqrt(uvw[0] * uvw[0] + uvw[1] * uvw[1]);
}

/* The weighted mean cosine of the phases: their coherence at the phase centre. */
double vic_fringe_coherence(const vic_fringe *fringes, size_t count);

/* The best coherence in any direction, up to some twenty turns of the shortest fringes away. It
   looks no further once it has found `enough`. Reorders the fringes. */
vic_status vic_search_fringes(vic_fringe *fringes, size_t count, double enough, double *coherence,
                              vic_error *error);

#endif
