/* One image of the sky, east to the left, with its axes, beam and colour bar. */
#ifndef VIC_PLOT_SKY_PANEL_H
#define VIC_PLOT_SKY_PANEL_H

#include "plugin/products/plot/axes.h"
#include "plugin/products/plot/view.h"

enum {
    VIC_HEADING_MARGIN = 34 /* the room needed above the box */
};

typedef struct {
    const char *heading;
    const float *pixels;
    vic_geometry geometry;
    vic_window window;
    double noise;              /* in the image's unit; it sets the stretch */
    const vic_beam *beam;      /* for an image in Jy/beam; NULL for one in Jy/pixel */
    const float *stretched_as; /* another image whose stretch it takes; NULL for its own */
} vic_sky_panel;

/* A box at (0, 0) of the window's shape on the sky, `side` pixels along its longer side. */
vic_box vic_sky_panel_box(vic_geometry geometry, vic_window window, int side);

/* `box` must lie within the canvas. Where several of the image's pixels fall in one of the
   canvas's, a source among them keeps its peak. */
void vic_draw_sky_panel(vic_canvas *canvas, vic_box box, const vic_sky_panel *panel);

#endif
