/* A white page to draw on with Cairo, in pixels from its top left corner. */
#ifndef VIC_PLOT_CANVAS_H
#define VIC_PLOT_CANVAS_H

#include <cairo.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/memory.h"

typedef cairo_t vic_canvas;

typedef struct {
    int x, y, width, height;
} vic_box;

typedef struct {
    double size;      /* of the font, pixels */
    double anchor;    /* where x is along the text: 0 at its start, 0.5 its middle, 1 its end */
    double grey;      /* 0 is black */
    double max_width; /* longer text is set smaller; 0 for no limit */
    bool upward;
} vic_text_style;

/* Never NULL: failures here and in drawing are reported by vic_save_png. */
vic_canvas *vic_canvas_new(int width, int height);
void vic_canvas_free(vic_canvas *canvas);
VIC_DEFINE_AUTO(vic_canvas)

/* (x, y) is at half the height of the capitals. Text that is not UTF-8 is shown escaped. */
void vic_draw_text(vic_canvas *canvas, double x, double y, vic_text_style style, const char *format,
                   ...) __attribute__((format(printf, 5, 6)));

/* One pixel wide and sharp, in the current colour. */
void vic_draw_line(vic_canvas *canvas, double x, double y, double dx, double dy);
void vic_draw_outline(vic_canvas *canvas, vic_box box);

/* The pixels of one row, as 0xRRGGBB, between cairo_surface_flush and cairo_surface_mark_dirty. */
static inline uint32_t *vic_canvas_row(cairo_surface_t *surface, int y) {
    size_t stride = cairo_image_surface_get_stride(surface);
    return (uint32_t *)(cairo_image_surface_get_data(surface) + y * stride);
}

/* The palette is the colour map and greys; any other colour becomes the nearest of those. */
vic_status vic_save_png(vic_canvas *canvas, const char *path, vic_error *error);

#endif
