#include "plugin/products/picture.h"

#include <erfa.h>
#include <stdio.h>
#include <string.h>

#include "plugin/products/plot/sky_panel.h"

/* In pixels. */
enum {
    LONE_PANEL_SIDE = 720,
    SHARED_PANEL_SIDE = 520,
    NARROWEST_PAGE = 860,
    TITLE_MARGIN = 78,
    CAPTION_LINE = 24,
    CAPTION_SIZE = 15,
    EDGE = 14,
};

enum {
    MAX_PANELS = 3,
    TEXT_SIZE = 48,
};

static const double caption_grey = 0.3;

static const char *with_unit(double value, vic_display_unit unit, char text[TEXT_SIZE]) {
    value /= unit.size;
    snprintf(text, TEXT_SIZE, fabs(value) < 999 ? "%.3g %s" : "%.4g %s", value, unit.name);
    return text;
}

#define FLUX_TEXT(value) with_unit(value, vic_flux_unit(2 * fabs(value)), (char[TEXT_SIZE]){0})

static const char *size_text(double width, double height, char text[TEXT_SIZE]) {
    vic_display_unit unit = vic_angle_unit(2 * fmax(width, height));
    snprintf(text, TEXT_SIZE, "%.3g × %.3g %s", width / unit.size, height / unit.size, unit.name);
    return text;
}

/* To about a pixel, or as near as an int holds. */
static const char *centre_text(const vic_field *field, double cell, char *text, size_t size) {
    int decimals = (int)fmin(fmax(ceil(-log10(cell / VIC_ARCSEC)), 1), 6), ra[4], dec[4];
    char sign;
    eraA2tf(decimals + 1, eraAnp(field->ra), &sign, ra);
    eraA2af(decimals, field->dec, &sign, dec);
    snprintf(text, size, "%02dh%02dm%02d.%0*ds %s%02d°%02d′%02d.%0*d″ (%s)", ra[0] % 24, ra[1],
             ra[2], decimals + 1, ra[3], sign == '-' ? "−" : "+", dec[0], dec[1], dec[2], decimals,
             dec[3],
             field->frame == VIC_FRAME_ICRS    ? "ICRS"
             : field->frame == VIC_FRAME_B1950 ? "B1950"
                                               : "J2000");
    return text;
}

static void draw_title(vic_canvas *canvas, int width, const vic_run_record *run) {
    const vic_provenance *provenance = &run->visibilities->provenance;
    vic_text_style style = {.size = 25, .anchor = 0.5, .max_width = width - 2 * EDGE};
    vic_draw_text(canvas, width / 2.0, 28, style, "%s",
                  *provenance->field.name ? provenance->field.name : basename(run->name));

    char date[32];
    bool is_dated = vic_observation_date(provenance, date), in_ghz = provenance->frequency >= 1e9;
    style.size = VIC_LABEL_SIZE;
    style.grey = caption_grey;
    vic_draw_text(canvas, width / 2.0, 59, style, "%s%s%.4g %s  ·  %.10s%s%s",
                  provenance->telescope, *provenance->telescope ? "  ·  " : "",
                  provenance->frequency / (in_ghz ? 1e9 : 1e6), in_ghz ? "GHz" : "MHz",
                  is_dated ? date : "", is_dated ? "  ·  " : "",
                  vic_run_deconvolved(run) ? run->method : "not deconvolved");
}

static void draw_caption(vic_canvas *canvas, int width, int top, const vic_run_record *run,
                         vic_window window) {
    const vic_images *images = run->images;
    vic_geometry geometry = images->geometry;
    vic_text_style style = {
        .size = CAPTION_SIZE, .anchor = 0.5, .grey = caption_grey, .max_width = width - 2 * EDGE};
    char size[TEXT_SIZE], part[2 * TEXT_SIZE] = "";
    if (vic_run_deconvolved(run))
        snprintf(part, sizeof part, "  ·  model flux %s", FLUX_TEXT(images->flux));
    vic_draw_text(canvas, width / 2.0, top + CAPTION_LINE / 2.0, style,
                  "Beam %s at %s%.0f°  ·  rms %s/beam%s",
                  size_text(images->beam.major, images->beam.minor, size),
                  images->beam.angle < -VIC_DEGREE / 2 ? "−" : "",
                  fabs(images->beam.angle) / VIC_DEGREE, FLUX_TEXT(images->residual_rms), part);

    bool is_zoomed = window.nx < geometry.nx || window.ny < geometry.ny;
    vic_draw_text(
        canvas, width / 2.0, top + 1.5 * CAPTION_LINE, style, "Offsets from %s  ·  %s %s",
        centre_text(&run->visibilities->provenance.field, geometry.cell_y, part, sizeof part),
        is_zoomed ? "zoomed in from a field of" : "the whole field,",
        size_text(geometry.nx * geometry.cell_x, geometry.ny * geometry.cell_y, size));
}

static int choose_panels(const vic_run_record *run, vic_sky_panel panels[MAX_PANELS]) {
    const vic_images *images = run->images;
    vic_geometry geometry = images->geometry;
    double noise = fmax(images->residual_rms, 0);
    vic_window window = vic_choose_window(images->image, geometry, images->beam, noise);
    const char *heading = vic_run_deconvolved(run) ? "Restored image" : "Dirty image";
    panels[0] = (vic_sky_panel){heading, images->image, geometry, window, noise, &images->beam};
    if (!images->std)
        return 1;
    noise /= vic_beam_area(images->beam, geometry);
    panels[1] = (vic_sky_panel){"Posterior mean", images->model, geometry, window, noise, NULL};
    panels[2] =
        (vic_sky_panel){"Posterior standard deviation", images->std, geometry, window, noise, NULL};
    return MAX_PANELS;
}

vic_status vic_write_picture(const char *path, const vic_run_record *run, vic_error *error) {
    vic_sky_panel panels[MAX_PANELS];
    int count = choose_panels(run, panels);
    vic_box box = vic_sky_panel_box(run->images->geometry, panels[0].window,
                                    count == 1 ? LONE_PANEL_SIDE : SHARED_PANEL_SIDE);
    int pitch = VIC_LEFT_MARGIN + box.width + VIC_COLOUR_BAR_MARGIN;
    int width = VIC_MAX(count * pitch, NARROWEST_PAGE);
    box.x = (width - count * pitch) / 2 + VIC_LEFT_MARGIN;
    box.y = TITLE_MARGIN + VIC_HEADING_MARGIN;
    int caption_top = box.y + box.height + VIC_BOTTOM_MARGIN + EDGE / 2;

    VIC_AUTO_PTR(vic_canvas) canvas = vic_canvas_new(width, caption_top + 2 * CAPTION_LINE + EDGE);
    draw_title(canvas, width, run);
    for (int i = 0; i < count; i++, box.x += pitch)
        vic_draw_sky_panel(canvas, box, &panels[i]);
    draw_caption(canvas, width, caption_top, run, panels[0].window);
    return vic_save_png(canvas, path, error);
}
