/* From one restoring beam to another. */
#ifndef VIC_MEASURE_BEAM_ALGEBRA_H
#define VIC_MEASURE_BEAM_ALGEBRA_H

#include <stdbool.h>

#include "measure/beam.h"

/* Whether `inner` can be convolved to `outer`, give or take rounding. */
bool vic_beam_encloses(vic_beam outer, vic_beam inner);

/* The beam of least area that encloses all `count` of them, which is at least 1. */
vic_beam vic_common_beam(const vic_beam *beams, size_t count);

/* Takes an image in janskys per `from` to one in janskys per `to`, which encloses it, in place. */
vic_status vic_convolve_to_beam(vic_beam from, vic_beam to, vic_geometry geometry, float *image,
                                vic_error *error);

#endif
