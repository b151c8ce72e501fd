#include "plugin/products/plot/colours.h"

#include <stddef.h>

#include "base/numbers.h"

/* Even steps along the map of Nathaniel Smith and Stefan van der Walt (CC0). */
static const uint32_t inferno[] = {
    0x000004, 0x0b0724, 0x210c4a, 0x3d0965, 0x57106e, 0x71196e, 0x8a226a, 0xa32c61, 0xbc3754,
    0xd24644, 0xe45a31, 0xf1731d, 0xf98e09, 0xfcac11, 0xf9cb35, 0xf2ea69, 0xfcffa4,
};

void vic_colour_map(uint32_t colours[VIC_COLOUR_LEVELS]) {
    const int last = VIC_COUNT(inferno) - 1;
    for (int level = 0; level < VIC_COLOUR_LEVELS; level++) {
        double position = (double)level * last / (VIC_COLOUR_LEVELS - 1);
        int knot = VIC_MIN((int)position, last - 1);
        colours[level] = 0;
        for (int shift = 0; shift < 24; shift += 8) {
            double from = inferno[knot] >> shift & 255, to = inferno[knot + 1] >> shift & 255;
            colours[level] |= (uint32_t)lround(from + (position - knot) * (to - from)) << shift;
        }
    }
}

double vic_stretch_fraction(vic_stretch stretch, double value) {
    double low = asinh(stretch.low / stretch.softening);
    double high = asinh(stretch.high / stretch.softening);
    return (asinh(value / stretch.softening) - low) / (high - low);
}

double vic_stretch_value(vic_stretch stretch, double fraction) {
    return stretch.softening * sinh((1 - fraction) * asinh(stretch.low / stretch.softening) +
                                    fraction * asinh(stretch.high / stretch.softening));
}

vic_levels vic_stretch_levels(vic_stretch stretch) {
    vic_levels levels;
    for (size_t i = 0; i < VIC_COUNT(levels.start); i++)
        levels.start[i] = i < VIC_COLOUR_LEVELS
                              ? vic_stretch_value(stretch, (double)i / VIC_COLOUR_LEVELS)
                              : INFINITY;
    return levels;
}
