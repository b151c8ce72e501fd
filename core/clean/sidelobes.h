/* The PSF's sidelobes, which set how far a minor cycle can be trusted. */
#ifndef VIC_CLEAN_SIDELOBES_H
#define VIC_CLEAN_SIDELOBES_H

#include "measure/problem.h"

/* The most that the PSF is above the fitted beam or below 0, over the image, as in tclean. */
double vic_sidelobe_level(const vic_problem *problem);

/* The largest |PSF| at more than `reach` pixels along either axis; 0 if there is no such lag. */
double vic_exterior_sidelobe(const vic_problem *problem, int reach);

/* About how many independent values a dirty image holds. */
double vic_independent_values(const vic_problem *problem);

#endif
