/* Frames with round ticks, and colour bars. */
#ifndef VIC_PLOT_AXES_H
#define VIC_PLOT_AXES_H

#include "plugin/products/plot/canvas.h"
#include "plugin/products/plot/colours.h"

/* In pixels: the font of every label, and the room that labels need around a box. */
enum {
    VIC_LABEL_SIZE = 17,
    VIC_LEFT_MARGIN = 92,
    VIC_BOTTOM_MARGIN = 66,
    VIC_COLOUR_BAR_MARGIN = 122,
};

typedef struct {
    double start, end; /* at the left and right, or the bottom and top; either may be the larger */
    const char *label, *unit;
} vic_axis;

/* A unit for display, and its size in radians or janskys. */
typedef struct {
    const char *name;
    double size;
} vic_display_unit;

/* The unit in which ticks up to `largest` are short numbers. */
vic_display_unit vic_angle_unit(double largest);
vic_display_unit vic_flux_unit(double largest);

/* The least of 1, 2 or 5 times a power of ten that is not below `least`. */
double vic_round_step(double least);

void vic_draw_axes(vic_canvas *canvas, vic_box box, vic_axis x, vic_axis y);

/* To the right of `box`, for a stretch in janskys per `per`. */
void vic_draw_colour_bar(vic_canvas *canvas, vic_box box, vic_stretch stretch, const char *per);

#endif
