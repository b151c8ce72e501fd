/* Pruning and growing masks of 1 and 0. Pixels are neighbours if they share a side. */
#ifndef VIC_MASK_MORPHOLOGY_H
#define VIC_MASK_MORPHOLOGY_H

#include <stdint.h>

#include "base/geometry.h"

/* How many pixels are not 0; all of them if `mask` is NULL. */
size_t vic_mask_size(const uint8_t *mask, size_t pixels);

/* In both of these, `queue` has room for every pixel. */

/* Clears the islands of fewer than `least` pixels. */
void vic_prune_mask(vic_geometry geometry, double least, uint32_t *queue, uint8_t *mask);

/* Keeps of `within` what `seeds` holds, and what can be reached from there in `steps` steps. */
void vic_grow_mask(vic_geometry geometry, const uint8_t *seeds, int steps, uint32_t *queue,
                   uint8_t *within);

#endif
