/* A sample's place along an axis of the grid. */
#ifndef VIC_MEASURE_GRIDDER_PLACE_H
#define VIC_MEASURE_GRIDDER_PLACE_H

#include "base/phasor.h"
#include "measure/gridder/design.h"

/* Where a sample's first tap lies, in cells from `centre`, taking the nearest of its aliases. */
typedef struct {
    double scale, shift, length, per_length;
} vic_ruler;

VIC_ELEMENTARY vic_ruler vic_ruler_from(const vic_uv_axis *axis, double centre) {
    double shift = axis->length / 2.0 + vic_kaiser_lead(&axis->window) - centre;
    return (vic_ruler){axis->scale, shift, (double)axis->length, 1.0 / axis->length};
}

VIC_ELEMENTARY double vic_measure(vic_ruler along, double wavelengths) {
    double cells = wavelengths * along.scale + along.shift;
    return cells - along.length * vic_nearest(cells * along.per_length);
}

#endif
