/* One value for each channel of a cube, as steps. */
#ifndef VIC_PLOT_SPECTRUM_PANEL_H
#define VIC_PLOT_SPECTRUM_PANEL_H

#include "fits_io/image_header.h"
#include "plugin/products/plot/axes.h"

/* In Jy/beam, over a grey band of the `noise`. A value that is not finite leaves a gap. */
void vic_draw_spectrum(vic_canvas *canvas, vic_box box, const char *heading,
                       const vic_image_axes *axes, const float *values, double noise);

#endif
