#include "plugin/products/picture.h"

#include <erfa.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fits_io/image.h"
#include "plugin/products/plot/sky_panel.h"
#include "plugin/products/plot/spectrum_panel.h"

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
    MAX_PANELS = 4,
    TEXT_SIZE = 48,
};

static const double caption_grey = 0.3;

typedef struct {
    const vic_run_record *run;
    const vic_results *results;
    const vic_stack *image; /* the restored one, or else the residual */
    vic_plane_figures overall;
    vic_sky_panel panels[MAX_PANELS];
    int panel_count;
    char headings[MAX_PANELS][TEXT_SIZE];
    float *buffers;  /* a plane for each panel, unless there is but one plane */
    float *spectrum; /* a cube's, at its brightest pixel */
} page;

static void page_clear(page *sheet) {
    free(sheet->buffers);
    free(sheet->spectrum);
}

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

static void draw_title(vic_canvas *canvas, int width, const page *sheet) {
    const vic_run_record *run = sheet->run;
    const vic_provenance *provenance = &sheet->results->axes.provenance;
    double frequency = vic_middle_frequency(&sheet->results->axes);
    vic_text_style style = {.size = 25, .anchor = 0.5, .max_width = width - 2 * EDGE};
    vic_draw_text(canvas, width / 2.0, 28, style, "%s",
                  *provenance->field.name ? provenance->field.name : basename(run->name));

    char date[32];
    bool is_dated = vic_observation_date(provenance, date), in_ghz = frequency >= 1e9;
    style.size = VIC_LABEL_SIZE;
    style.grey = caption_grey;
    vic_draw_text(canvas, width / 2.0, 59, style, "%s%s%.4g %s  ·  %.10s%s%s",
                  provenance->telescope, *provenance->telescope ? "  ·  " : "",
                  frequency / (in_ghz ? 1e9 : 1e6), in_ghz ? "GHz" : "MHz", is_dated ? date : "",
                  is_dated ? "  ·  " : "",
                  vic_is_deconvolved(&sheet->overall) ? run->method : "not deconvolved");
}

static void draw_caption(vic_canvas *canvas, int width, int top, const page *sheet) {
    const vic_plane_figures *overall = &sheet->overall;
    const vic_image_axes *axes = &sheet->results->axes;
    vic_geometry geometry = axes->geometry;
    vic_window window = sheet->panels[0].window;
    vic_text_style style = {
        .size = CAPTION_SIZE, .anchor = 0.5, .grey = caption_grey, .max_width = width - 2 * EDGE};
    char size[TEXT_SIZE], part[2 * TEXT_SIZE] = "";
    if (sheet->spectrum)
        snprintf(part, sizeof part, "  ·  %d channels", axes->channel_count);
    else if (overall->has_model)
        snprintf(part, sizeof part, "  ·  model flux %s", FLUX_TEXT(overall->flux));
    vic_draw_text(canvas, width / 2.0, top + CAPTION_LINE / 2.0, style,
                  "Beam %s at %s%.0f°  ·  rms %s/beam%s",
                  size_text(overall->beam.major, overall->beam.minor, size),
                  overall->beam.angle < -VIC_DEGREE / 2 ? "−" : "",
                  fabs(overall->beam.angle) / VIC_DEGREE, FLUX_TEXT(overall->residual_rms), part);

    bool is_zoomed = window.nx < geometry.nx || window.ny < geometry.ny;
    vic_draw_text(canvas, width / 2.0, top + 1.5 * CAPTION_LINE, style, "Offsets from %s  ·  %s %s",
                  centre_text(&axes->provenance.field, geometry.cell_y, part, sizeof part),
                  is_zoomed ? "zoomed in from a field of" : "the whole field,",
                  size_text(geometry.nx * geometry.cell_x, geometry.ny * geometry.cell_y, size));
}

/* All panels show the part of the field that suits the first. */
static void add_panel(page *sheet, const char *heading, const float *pixels, bool is_per_beam) {
    vic_geometry geometry = sheet->results->axes.geometry;
    const vic_beam *beam = &sheet->overall.beam;
    double noise = fmax(sheet->overall.residual_rms, 0);
    int index = sheet->panel_count++;
    vic_window window =
        index ? sheet->panels[0].window : vic_choose_window(pixels, geometry, *beam, noise);
    snprintf(sheet->headings[index], TEXT_SIZE, "%s", heading);
    sheet->panels[index] =
        (vic_sky_panel){sheet->headings[index],
                        pixels,
                        geometry,
                        window,
                        is_per_beam ? noise : noise / vic_beam_area(*beam, geometry),
                        .beam = is_per_beam ? beam : NULL};
}

static const char *image_heading(const page *sheet) {
    return !sheet->overall.has_model                 ? "Dirty image"
           : vic_find_stack(sheet->results, "image") ? "Restored image"
                                                     : "Residual";
}

static void show_lone_plane(page *sheet) {
    const vic_stack *model = vic_find_stack(sheet->results, "model");
    const vic_stack *std = vic_find_stack(sheet->results, "std");
    add_panel(sheet, image_heading(sheet), sheet->image->pixels, true);
    if (model && (std || sheet->run->shows_model))
        add_panel(sheet, std ? "Posterior mean" : "Model", model->pixels, false);
    if (std)
        add_panel(sheet, "Posterior standard deviation", std->pixels, false);
}

static vic_status show_stokes_planes(page *sheet, vic_error *error) {
    const vic_image_axes *axes = &sheet->results->axes;
    for (int plane = 0; plane < axes->stokes_count; plane++) {
        float *buffer = sheet->buffers + plane * vic_pixel_count(axes->geometry);
        const float *pixels;
        char heading[TEXT_SIZE];
        if (!sheet->results->planes[plane].figures.is_made)
            continue;
        VIC_TRY(vic_stack_read(sheet->results, sheet->image, plane, buffer, &pixels, error));
        snprintf(heading, sizeof heading, "%s, %s", image_heading(sheet),
                 vic_correlation_name(axes->stokes[plane]));
        add_panel(sheet, heading, pixels, true);
    }
    return VIC_OK;
}

/* Each pixel's largest value over the channels of the brightest Stokes parameter. A channel that
   is mostly flagged would cover the rest with its noise, and is left out. */
static vic_status show_cube(page *sheet, int peak_plane, vic_error *error) {
    const vic_image_axes *axes = &sheet->results->axes;
    size_t count = vic_pixel_count(axes->geometry);
    int stokes = peak_plane / axes->channel_count;
    float *peaks = sheet->buffers;
    memset(peaks, 0, count * sizeof *peaks);
    sheet->spectrum = VIC_NEW(float, axes->channel_count);
    if (!sheet->spectrum)
        return VIC_OUT_OF_MEMORY(error);
    for (int channel = 0; channel < axes->channel_count; channel++) {
        const float *pixels;
        VIC_TRY(vic_stack_read(sheet->results, sheet->image, stokes * axes->channel_count + channel,
                               peaks + count, &pixels, error));
        sheet->spectrum[channel] = pixels[sheet->overall.peak_index];
        const vic_plane_result *plane =
            &sheet->results->planes[stokes * axes->channel_count + channel];
        if (plane->figures.thermal_noise > 2 * sheet->overall.thermal_noise &&
            plane != &sheet->results->planes[peak_plane])
            continue;
#pragma omp simd
        for (size_t i = 0; i < count; i++)
            peaks[i] = pixels[i] > peaks[i] ? pixels[i] : peaks[i];
    }
    char heading[TEXT_SIZE];
    snprintf(heading, sizeof heading, "%s, %s: peak of all channels", image_heading(sheet),
             vic_correlation_name(axes->stokes[stokes]));
    add_panel(sheet, heading, peaks, true);
    return VIC_OK;
}

static vic_status choose_panels(page *sheet, vic_error *error) {
    const vic_image_axes *axes = &sheet->results->axes;
    int peak_plane;
    sheet->overall = vic_overall_figures(sheet->results, &peak_plane);
    sheet->image = vic_find_stack(sheet->results, "image");
    if (!sheet->image)
        sheet->image = vic_find_stack(sheet->results, "residual");
    if (vic_plane_count(axes) == 1) {
        show_lone_plane(sheet);
        return VIC_OK;
    }
    sheet->buffers = VIC_NEW(float, MAX_PANELS *vic_pixel_count(axes->geometry));
    if (!sheet->buffers)
        return VIC_OUT_OF_MEMORY(error);
    return axes->channel_count > 1 ? show_cube(sheet, peak_plane, error)
                                   : show_stokes_planes(sheet, error);
}

vic_status vic_write_picture(const char *path, const vic_run_record *run, vic_error *error) {
    __attribute__((cleanup(page_clear))) page sheet = {.run = run, .results = run->results};
    VIC_TRY(choose_panels(&sheet, error));
    const vic_image_axes *axes = &run->results->axes;
    int count = sheet.panel_count + (sheet.spectrum != NULL);
    vic_box box = vic_sky_panel_box(axes->geometry, sheet.panels[0].window,
                                    count == 1 ? LONE_PANEL_SIDE : SHARED_PANEL_SIDE);
    int pitch = VIC_LEFT_MARGIN + box.width + VIC_COLOUR_BAR_MARGIN;
    int width = VIC_MAX(count * pitch, NARROWEST_PAGE);
    box.x = (width - count * pitch) / 2 + VIC_LEFT_MARGIN;
    box.y = TITLE_MARGIN + VIC_HEADING_MARGIN;
    int caption_top = box.y + box.height + VIC_BOTTOM_MARGIN + EDGE / 2;

    VIC_AUTO_PTR(vic_canvas) canvas = vic_canvas_new(width, caption_top + 2 * CAPTION_LINE + EDGE);
    draw_title(canvas, width, &sheet);
    for (int i = 0; i < sheet.panel_count; i++, box.x += pitch)
        vic_draw_sky_panel(canvas, box, &sheet.panels[i]);
    box.width += VIC_COLOUR_BAR_MARGIN - 3 * EDGE;
    if (sheet.spectrum)
        vic_draw_spectrum(canvas, box, "Spectrum of the brightest pixel", axes, sheet.spectrum,
                          sheet.overall.residual_rms);
    draw_caption(canvas, width, caption_top, &sheet);
    return vic_save_png(canvas, path, error);
}
