/* The PSF has no w-term, so the chain's residual drifts from the true one as the model changes. */
#ifndef VIC_DIFFUSION_DRIFT_H
#define VIC_DIFFUSION_DRIFT_H

#include "diffusion/search.h"

double vic_first_drift_gain(const vic_problem *problem);

/* Measures the residual, going back to the visibilities if it must be `exact` or if the w-term's
   error is expected to matter. */
vic_status vic_follow_solve(vic_search *s, bool exact, vic_error *error);

/* The PSF's gaps in the uv plane are not where an off-centre source has them, and a solve magnifies
   whatever falls into them. If that shows, this starts again, without the PSF in the first steps
   or, the second time, in all. */
bool vic_abandon_psf(vic_search *s);

#endif
