/* Local credible intervals (Cai, Pereyra and McEwen 2018): the least and the greatest constant that
   a block can be set to, with the rest of the image kept, inside the credible region. */
#ifndef VIC_PROX_INTERVALS_H
#define VIC_PROX_INTERVALS_H

#include "prox/credible.h"

/* Blocks start at pixel (0, 0), and hold only their allowed pixels; the others get 0. Where the
   data rule out every constant, the block keeps its pattern and is raised or lowered whole, and the
   interval is that of its mean. */
vic_status vic_local_intervals(const vic_landscape *landscape, int side, double margin,
                               float *lower, float *upper, vic_error *error);

#endif
