/* CLEAN's hot loops. A NaN stands for a pixel that may not take a component: no peak counts it. */
#ifndef VIC_CLEAN_LOOPS_H
#define VIC_CLEAN_LOOPS_H

#include <stddef.h>
#include <stdint.h>

#include "base/simd.h"
#include "clean/terms.h"

enum {
    VIC_STRIP = 8
};

typedef struct {
    ptrdiff_t offset;
    float weight;
} vic_tap;

/* VIC_STRIP neighbours in a row, the first of them at (x, y). */
typedef struct {
    float values[VIC_STRIP];
    int x, y;
} vic_strip;

/* A pattern laid over strips: one that starts at (x, y) meets the values from
   `values + ((y - top) >> row_shift) * stride + (x - left)` on. */
typedef struct {
    const float *values;
    ptrdiff_t stride;
    int row_shift;
    int left, top, width, height; /* the starts that it reaches */
    ptrdiff_t term_stride;        /* from one PSF's pattern to the next */
    /* For each of a position's whitened terms, the amount of each pattern. */
    float amounts[VIC_MAX_TERMS][VIC_MAX_PSF_TERMS];
} vic_overlay;

/* The state of a position. Those that have a component make up the automatic mask. */
enum {
    VIC_FORBIDDEN,
    VIC_ALLOWED,
    VIC_ON_TRIAL,   /* it took its first component in this minor cycle, */
    VIC_UNVERIFIED, /* or since the last exact residual */
    VIC_CHOSEN,
};

typedef struct {
    float highest, lowest; /* of the positions that are not forbidden, and 0 */
    float chosen;          /* the largest magnitude at a position that has a component */
} vic_extremes;

typedef struct {
    /* out[i] += the sum of weight * in[offset + i] over the taps. */
    void (*add_taps)(float *out, const float *in, const vic_tap *taps, int tap_count, int count);
    /* The largest magnitude in a rectangle. */
    float (*peak)(const float *values, ptrdiff_t stride, int width, int height);
    /* Subtracts the overlay, and returns the largest magnitude that is left. */
    float (*subtract)(vic_strip *strips, int count, const vic_overlay *overlay);
    /* The same for strips that hold strengths. `terms` has their whitened values, VIC_STRIP for
       each of `term_count` terms, strip after strip. */
    float (*subtract_terms)(vic_strip *strips, float *terms, int term_count, int count,
                            const vic_overlay *overlay);
    /* The strengths of `count` positions, from the residual's terms. */
    void (*strengths)(const vic_term_basis *basis, const float *const *terms, float *out,
                      int count);
    vic_extremes (*extremes)(const float *values, const uint8_t *states, int count);
    /* Copies the values, with NaN where forbidden, or without a component and below `entry`. */
    void (*gate)(const float *values, const uint8_t *states, float entry, float *out, int count);
} vic_clean_loops;

VIC_SIMD_DECLARE(vic_clean_loops, vic_clean_loops);

#endif
