/* Which parts of a large image the steps towards the mean work on. Empty sky settles in a few
   steps, so it joins last; the rest joins as its emission comes to dominate the residual. */
#ifndef VIC_DIFFUSION_FOCUS_H
#define VIC_DIFFUSION_FOCUS_H

#include "diffusion/chain.h"

/* Leaves no part of the image in focus. Without a patchwork, all of it always is. */
void vic_clear_focus(vic_chains *chains);

/* Takes in the parts where the first chain's `left` calls for it, or else `everywhere`, and starts
   their uncertainty. `mask` may be NULL; `scratch` has room for an image. */
vic_status vic_widen_focus(vic_chains *chains, const uint8_t *mask, bool everywhere, float *scratch,
                           vic_error *error);

#endif
