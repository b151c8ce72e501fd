/* mem, sparse and sara as a deconvolver: the most probable image, with its credible region. */
#ifndef VIC_PROX_ESTIMATE_H
#define VIC_PROX_ESTIMATE_H

#include "measure/deconvolver.h"
#include "prox/mode.h"

enum {
    VIC_MAX_BLOCK_SIZES = 6
};

typedef struct {
    vic_mode_settings mode;
    double confidence;
    int block_count, block_sides[VIC_MAX_BLOCK_SIZES]; /* of the local intervals; all different */
} vic_estimate_settings;

/* It finds the maps "posterior" (stored.h), and "lower8", "upper8" and so on for each block side.
 */
vic_deconvolver vic_estimate_deconvolver(const vic_estimate_settings *settings);

#endif
