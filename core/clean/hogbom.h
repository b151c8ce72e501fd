/* Hogbom's minor cycle: every component is the peak of the whole residual, less the whole PSF of
   every component before it. */
#ifndef VIC_CLEAN_HOGBOM_H
#define VIC_CLEAN_HOGBOM_H

#include "clean/cycle.h"
#include "convolve/convolver.h"

typedef struct vic_hogbom vic_hogbom;

/* `convolver` is by the problem's PSF. It and the problem must outlive the result. */
vic_status vic_hogbom_create(const vic_problem *problem, vic_convolver *convolver,
                             vic_hogbom **result, vic_error *error);
void vic_hogbom_free(vic_hogbom *hogbom);
VIC_DEFINE_AUTO(vic_hogbom)

vic_status vic_hogbom_cycle(vic_hogbom *hogbom, vic_scale *point, vic_cycle *cycle,
                            vic_error *error);

#endif
