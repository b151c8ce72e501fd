/* The direction from which a set of phases looks most alike. */
#ifndef VIC_CALIBRATE_FRINGE_SEARCH_H
#define VIC_CALIBRATE_FRINGE_SEARCH_H

#include <complex.h>
#include <stddef.h>

#include "base/error.h"

/* A point source at (l, m) gives `phasor` the phase 2 pi (u l + v m + w (n - 1)). */
typedef struct {
    double complex phasor; /* of modulus 1 */
    double uvw[3];         /* wavelengths */
    double weight;
} vic_fringe;

typedef struct {
    double l, m;
} vic_direction;

/* The weighted mean cosine of the phases left after those of a source at `direction`. */
double vic_fringe_coherence(const vic_fringe *fringes, size_t count, vic_direction direction);

/* Moves `direction` to the most coherent one that it finds. It looks some twenty turns of the
   longest fringes away, and as far for the shortest. Reorders the fringes. */
vic_status vic_search_fringes(vic_fringe *fringes, size_t count, vic_direction *direction,
                              vic_error *error);

#endif
