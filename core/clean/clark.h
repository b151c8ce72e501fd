/* Clark's minor cycle, over any number of scales at once. It follows only the positions that are
   near or above the floor, with patches of the PSF. */
#ifndef VIC_CLEAN_CLARK_H
#define VIC_CLEAN_CLARK_H

#include "clean/coupling.h"
#include "clean/cycle.h"

vic_status vic_clark_cycle(const vic_problem *problem, vic_scales *scales,
                           const vic_couplings *couplings, vic_cycle *cycle, vic_error *error);

#endif
