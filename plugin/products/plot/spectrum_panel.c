#include "plugin/products/plot/spectrum_panel.h"

#include <stdio.h>

/* A band this narrow, as a share of its frequency, is a line's, and is shown in velocity. */
static const double narrow_band = 0.02;
static const double band_grey = 0.88;

static vic_axis spectral_axis(const vic_image_axes *axes) {
    double first = axes->provenance.frequency - axes->provenance.bandwidth / 2;
    double last = first + axes->channel_count * axes->provenance.bandwidth;
    double rest = vic_rest_frequency(axes), speed = VIC_LIGHT_SPEED / 1e3;
    if (fmax(fabs(first - rest), fabs(last - rest)) < narrow_band * rest)
        return (vic_axis){speed * (1 - first / rest), speed * (1 - last / rest), "Radio velocity",
                          "km/s"};
    double unit = first >= 1e9 ? 1e9 : 1e6;
    return (vic_axis){first / unit, last / unit, "Frequency", first >= 1e9 ? "GHz" : "MHz"};
}

void vic_draw_spectrum(vic_canvas *canvas, vic_box box, const char *heading,
                       const vic_image_axes *axes, const float *values, double noise) {
    int count = axes->channel_count;
    noise = isfinite(noise) ? noise : 0;
    double low = -noise, high = noise;
    for (int i = 0; i < count; i++)
        if (isfinite(values[i])) {
            low = fmin(low, values[i]);
            high = fmax(high, values[i]);
        }
    double margin = high > low ? 0.06 * (high - low) : 1;
    low -= margin;
    high += margin;
    double scale = box.height / (high - low), zero = box.y + high * scale;
    cairo_set_source_rgb(canvas, band_grey, band_grey, band_grey);
    cairo_rectangle(canvas, box.x, zero - noise * scale - 0.5, box.width, 2 * noise * scale + 1);
    cairo_fill(canvas);

    vic_axis x = spectral_axis(axes);
    bool falls = x.start > x.end;
    double step = (falls ? -1.0 : 1.0) * box.width / count, start = box.x + falls * box.width;
    for (int i = 0; i < count; i++)
        if (isfinite(values[i])) {
            cairo_line_to(canvas, start + i * step, zero - values[i] * scale);
            cairo_line_to(canvas, start + (i + 1) * step, zero - values[i] * scale);
        } else {
            cairo_new_sub_path(canvas);
        }
    cairo_set_source_rgb(canvas, 0, 0, 0);
    cairo_set_line_width(canvas, 1.5);
    cairo_stroke(canvas);

    vic_display_unit unit = vic_flux_unit(fmax(high, -low));
    char per_beam[32];
    snprintf(per_beam, sizeof per_beam, "%s/beam", unit.name);
    vic_draw_axes(canvas, box, falls ? (vic_axis){x.end, x.start, x.label, x.unit} : x,
                  (vic_axis){low / unit.size, high / unit.size, "Brightness", per_beam});
    vic_draw_text(canvas, box.x + box.width / 2.0, box.y - 16,
                  (vic_text_style){.size = VIC_LABEL_SIZE, .anchor = 0.5}, "%s", heading);
}
