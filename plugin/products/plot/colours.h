/* From values to colours. */
#ifndef VIC_PLOT_COLOURS_H
#define VIC_PLOT_COLOURS_H

#include <stdint.h>

enum {
    VIC_COLOUR_LEVELS = 224
};

/* The perceptually uniform map "inferno", from black to pale yellow, as 0xRRGGBB. */
void vic_colour_map(uint32_t colours[VIC_COLOUR_LEVELS]);

/* asinh(value / softening): linear below the softening and logarithmic above. */
typedef struct {
    double low, high; /* low < high */
    double softening; /* above 0 */
} vic_stretch;

/* 0 at the low end and 1 at the high end. */
double vic_stretch_fraction(vic_stretch stretch, double value);
double vic_stretch_value(vic_stretch stretch, double fraction);

/* The value at which each level of the colour map begins, padded to a power of two. */
typedef struct {
    float start[256];
} vic_levels;

vic_levels vic_stretch_levels(vic_stretch stretch);

/* Values beyond the stretch get its end levels, and NaN the lowest. */
static inline int vic_level_of(const vic_levels *levels, float value) {
    int level = 0;
#pragma GCC unroll 8
    for (int step = 128; step; step /= 2)
        level += step * (value > levels->start[level + step]);
    return level;
}

#endif
