/* The last solves, which bring the residual down to the noise. */
#ifndef VIC_DIFFUSION_POLISH_H
#define VIC_DIFFUSION_POLISH_H

#include "diffusion/search.h"

/* Leaves the model and its exact residual in the problem. `sd` is the host's copy of the chain's.
   Both grow where the residual shows a source that the network has ruled out. */
vic_status vic_polish(vic_search *s, float *sd, vic_error *error);

#endif
