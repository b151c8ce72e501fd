/* U along a line through the space of images, above its minimum: a convex function of t. */
#ifndef VIC_PROX_LINE_H
#define VIC_PROX_LINE_H

#include <stdbool.h>
#include <stddef.h>

/* The least weight of an entropy's term. */
#define VIC_FAINTEST 1e-12f

/* A quadratic, plus a term for each coefficient c = start + t direction. That is weight |c|; or,
   if `entropy` is above 0, entropy (c ln(c / weight) - c + weight). The arrays are borrowed. */
typedef struct {
    double constant, slope, curvature;
    double entropy;
    size_t count;
    float *start, *direction, *weight;
} vic_line;

double vic_line_at(const vic_line *line, double t);

/* The least and the greatest t, from `lowest` up, at which it is at most `height`; false if there
   is none. The search begins on each side of `centre`. */
bool vic_line_span(const vic_line *line, double height, double centre, double lowest,
                   double span[2]);

#endif
