/* Which parts of a large image the steps towards the mean work on. Empty sky settles in a few
   steps, so it joins last; the rest joins as its emission comes to dominate the residual. */
#ifndef VIC_DIFFUSION_FOCUS_H
#define VIC_DIFFUSION_FOCUS_H

#include "diffusion/chain.h"

/* The host's part. Its memory is the caller's. */
typedef struct {
    const uint8_t *mask; /* may be NULL */
    float *scratch;      /* has room for an image */
    float *history;      /* for vic_focus_floats, which last from one step to the next */
} vic_focus;

size_t vic_focus_floats(const vic_chains *chains);

/* Leaves no part of the image in focus. Without a patchwork, all of it always is. */
void vic_clear_focus(vic_chains *chains);

/* Before `*step` of `steps`, takes in the parts where the first chain's `left` calls for it, and
   starts their uncertainty. If all the sky is empty, `*step` moves on to the last few. */
vic_status vic_widen_focus(vic_chains *chains, vic_focus focus, int *step, int steps,
                           vic_error *error);

#endif
