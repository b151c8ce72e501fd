/* What a component of one scale adds to the view of another, within a patch around it. The rest is
   left to the convolution that ends each minor cycle. */
#ifndef VIC_CLEAN_COUPLING_H
#define VIC_CLEAN_COUPLING_H

#include "clean/scales.h"

typedef struct vic_couplings vic_couplings;

vic_status vic_couplings_create(const vic_problem *problem, const vic_scales *scales,
                                vic_couplings **result, vic_error *error);
void vic_couplings_free(vic_couplings *couplings);
VIC_DEFINE_AUTO(vic_couplings)

/* Where a component at (x, y) on the lattice of scale `source` meets scale `target`. Sets all of
   the overlay but its amounts. */
void vic_couple(const vic_couplings *couplings, int source, int x, int y, int target,
                vic_overlay *overlay);

#endif
