/* Two stations side by side, such as ALMA and APEX, measure the same visibility with any distant
   third. This shows station phases that are wrong but do not change with time. */
#ifndef VIC_CALIBRATE_TWINS_H
#define VIC_CALIBRATE_TWINS_H

#include "calibrate/blocks.h"
#include "calibrate/fringe_search.h"

/* The second moments of steps in the uv plane over which the phases are known to hold still. */
typedef struct {
    double uu, uv, vv;
} vic_steadiness;

vic_steadiness vic_measure_steadiness(const vic_fringe *steady, size_t count);

/* 0 unless a good part of the array's stations clearly disagree with their twins; then the mean
   size, in radians, of the clear disagreements. */
double vic_twin_mismatch(const vic_blocks *blocks, vic_steadiness steadiness,
                         double variance_scale);

#endif
