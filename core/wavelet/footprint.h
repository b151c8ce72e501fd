/* The coefficients that a run of pixels touches along one axis. A block's own coefficients are then
   products of two footprints, and cost nothing that grows with the image. */
#ifndef VIC_WAVELET_FOOTPRINT_H
#define VIC_WAVELET_FOOTPRINT_H

#include "base/memory.h"
#include "wavelet/dictionary.h"

/* One level of one basis. The first `low_count` are in its low half. The Dirac basis has one level,
   with none there. */
typedef struct {
    int count, low_count;
    int *place;     /* along the axis of the basis's plane */
    float *weights; /* [count][run]: what each pixel gives to each, without the bank's scale */
} vic_footprint_level;

typedef struct {
    int first, run;
    vic_footprint_level levels[]; /* [basis][level] */
} vic_footprint;

/* The most `count` of a level. */
static inline int vic_footprint_room(int run) {
    return run + 4 * VIC_MAX_WAVELET_ORDER + 4;
}

/* Of pixels `first` to `first + run - 1`, on an axis of `side`. Released with free(); NULL if out
   of memory. */
vic_footprint *vic_make_footprint(const vic_filter_bank *bank, int side, int first, int run);

#endif
