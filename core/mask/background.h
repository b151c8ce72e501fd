/* The level and the noise of an image, unmoved by its sources. */
#ifndef VIC_MASK_BACKGROUND_H
#define VIC_MASK_BACKGROUND_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    double median, sigma; /* the second is 1.4826 times the median absolute deviation */
} vic_background;

/* From an even sample of the values where `counts` is nonzero, or of all if it is NULL. Zeros if
   there are none. */
vic_background vic_measure_background(const float *values, const uint8_t *counts, size_t count);

#endif
