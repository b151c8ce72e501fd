/* A point source between pixels is a sinc function on the grid, whose lobes are negative. Without
   them a model misses its peak by a few per cent, which caps the dynamic range. */
#ifndef VIC_PROX_LOBES_H
#define VIC_PROX_LOBES_H

#include <stddef.h>

/* Sets `lowest` to -INFINITY around each unresolved peak of `image` with more flux than `least`,
   and leaves the rest of it. Returns how many pixels that changed. */
size_t vic_free_lobes(const float *image, int nx, int ny, double least, float *lowest);

#endif
