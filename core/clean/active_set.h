/* The positions of one scale that a minor cycle follows, packed into strips. The strips are grouped
   into square cells, so that a component touches only those that its patch reaches. */
#ifndef VIC_CLEAN_ACTIVE_SET_H
#define VIC_CLEAN_ACTIVE_SET_H

#include "clean/scales.h"

typedef struct {
    int left, top;
    int first, count; /* its strips */
    float peak;
} vic_cell;

typedef struct {
    vic_strip *strips;
    vic_cell *cells;
    int strip_count, cell_count;
    int term_count;
    /* Each of these has VIC_STRIP values for each term of each strip. */
    float *whitened; /* NULL with one term, which is the strips' own values */
    float *fluxes;   /* what has been taken there */
    float peak;      /* the largest magnitude */
    int peak_cell;
    const vic_clean_loops *loops;
} vic_active_set;

/* Takes every strip in which an eligible position (see `gate` in loops.h) is above `least`. */
vic_status vic_active_set_select(vic_active_set *set, const vic_scale *scale, float entry,
                                 float least, const vic_clean_loops *loops, vic_error *error);
void vic_active_set_release(vic_active_set *set);

/* Where the peak is: its strip times VIC_STRIP, plus its lane. The set is not empty. */
int vic_active_set_find_peak(const vic_active_set *set);

/* Where that position's first term is in `whitened` and `fluxes`. */
static inline size_t vic_active_set_slot(const vic_active_set *set, int position) {
    return (size_t)(position - position % VIC_STRIP) * set->term_count + position % VIC_STRIP;
}

void vic_active_set_subtract(vic_active_set *set, const vic_overlay *overlay);

#endif
