/* The faults that can be repaired. Each remedy looks for its own; if it finds it, it says so and
   makes a copy of the data without it, and otherwise it leaves `*repaired` NULL. */
#ifndef VIC_REPAIR_REMEDIES_H
#define VIC_REPAIR_REMEDIES_H

#include "imager/imager.h"

typedef vic_status vic_remedy(const vic_misfit *misfit, vic_dataset **repaired, vic_error *error);

vic_remedy vic_drop_spikes, vic_drop_aliases, vic_subtract_outside;

static inline double vic_squared_distance(vic_complex a, vic_complex b) {
    return pow(a.re - b.re, 2) + pow(a.im - b.im, 2);
}

#endif
