/* Made-up skies. */
#ifndef VIC_SIMULATE_SKY_H
#define VIC_SIMULATE_SKY_H

#include <stdint.h>

#include "base/error.h"
#include "base/geometry.h"

/* Overwrites `image` with the sky `name`, one of VIC_SKY_NAMES, drawn to fit the field's shorter
   side. It is nowhere negative, and sums to 1 unless it is "empty". The seed varies its details. */
vic_status vic_draw_sky(const char *name, vic_geometry geometry, uint64_t seed, float *image,
                        vic_error *error);

#endif
