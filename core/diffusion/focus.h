/* Which parts of a large image the steps towards the mean work on. Empty sky settles in a few
   steps, so it joins last; the rest joins as its emission comes to dominate the residual. */
#ifndef VIC_DIFFUSION_FOCUS_H
#define VIC_DIFFUSION_FOCUS_H

#include "diffusion/chain.h"

/* Leaves no part of the image in focus. Without a patchwork, all of it always is. */
void vic_clear_focus(vic_chains *chains);

/* Before `*step` of `steps`, takes in the parts where the first chain's `left` calls for it, and
   starts their uncertainty. If all the sky is empty, `*step` moves on to the last few. `mask` may
   be NULL; `scratch` has room for an image. */
vic_status vic_widen_focus(vic_chains *chains, const uint8_t *mask, int *step, int steps,
                           float *scratch, vic_error *error);

#endif
