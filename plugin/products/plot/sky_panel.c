#include "plugin/products/plot/sky_panel.h"

#include "base/numbers.h"

enum {
    SHORTEST_SIDE = 120,
    LONGEST_SIDE = 2048,
    BEAM_INSET = 12,
};

vic_box vic_sky_panel_box(vic_geometry geometry, vic_window window, int side) {
    double aspect = window.nx * geometry.cell_x / (window.ny * geometry.cell_y);
    side = VIC_MIN(side, LONGEST_SIDE);
    return (vic_box){.width = (int)lround(fmax(side * fmin(aspect, 1), SHORTEST_SIDE)),
                     .height = (int)lround(fmax(side / fmax(aspect, 1), SHORTEST_SIDE))};
}

/* The image's pixels under one of the canvas's, along one axis: `count` of them to reduce, or else
   two to interpolate between. */
typedef struct {
    int first, count;
    float fraction; /* of the second, when interpolating */
} footprint;

static footprint footprint_of(int index, int length, int start, int pixels, bool reducing) {
    if (reducing) {
        int first = index * pixels / length, end = (index + 1) * pixels / length;
        return (footprint){start + first, VIC_MAX(end - first, 1), 0};
    }
    double position = VIC_CLAMP((index + 0.5) * pixels / length - 0.5, 0, pixels - 1);
    int first = VIC_MIN((int)position, pixels - 2);
    return (footprint){start + first, 2, position - first};
}

/* The mean keeps noise from looking like a bright floor; the extreme keeps a point source. */
static float reduce(const float *corner, size_t row_length, footprint x, footprint y, float level) {
    float sum = 0, low = 0, high = 0;
    for (int j = 0; j < y.count; j++)
        for (int i = 0; i < x.count; i++) {
            float value = corner[j * row_length + i];
            sum += value;
            low = VIC_MIN(value, low);
            high = VIC_MAX(value, high);
        }
    return VIC_MAX(high, -low) <= level ? sum / (x.count * y.count) : high >= -low ? high : low;
}

static float interpolate(const float *corner, size_t row_length, footprint x, footprint y) {
    const float *above = corner + row_length;
    float lower = corner[0] + x.fraction * (corner[1] - corner[0]);
    float upper = above[0] + x.fraction * (above[1] - above[0]);
    return lower + y.fraction * (upper - lower);
}

static void paint_image(cairo_surface_t *surface, vic_box box, const vic_sky_panel *panel,
                        vic_stretch stretch) {
    vic_window window = panel->window;
    /* Interpolating would dim a lone bright pixel unless it spans several of the canvas's. */
    bool reducing = 2 * window.nx > box.width || 2 * window.ny > box.height;
    size_t row_length = panel->geometry.nx;
    float source_level = 4 * panel->noise;
    vic_levels levels = vic_stretch_levels(stretch);
    uint32_t colours[VIC_COLOUR_LEVELS];
    vic_colour_map(colours);
    footprint columns[LONGEST_SIDE];
    for (int x = 0; x < box.width; x++)
        columns[x] = footprint_of(x, box.width, window.x, window.nx, reducing);

    for (int y = 0; y < box.height; y++) {
        footprint rows = footprint_of(y, box.height, window.y, window.ny, reducing);
        uint32_t *out = vic_canvas_row(surface, box.y + box.height - 1 - y) + box.x;
        for (int x = 0; x < box.width; x++) {
            const float *corner = panel->pixels + rows.first * row_length + columns[x].first;
            float value = reducing ? reduce(corner, row_length, columns[x], rows, source_level)
                                   : interpolate(corner, row_length, columns[x], rows);
            out[x] = colours[vic_level_of(&levels, value)];
        }
    }
}

static void draw_beam(vic_canvas *canvas, vic_box box, const vic_sky_panel *panel) {
    vic_beam beam = *panel->beam;
    double scale_x = box.width / (panel->window.nx * panel->geometry.cell_x);
    double scale_y = box.height / (panel->window.ny * panel->geometry.cell_y);
    double east = sin(beam.angle), north = cos(beam.angle);
    double half_width = scale_x * hypot(beam.major * east, beam.minor * north) / 2;
    double half_height = scale_y * hypot(beam.major * north, beam.minor * east) / 2;
    if (!(beam.minor > 0 && half_width + half_height < 4 * LONGEST_SIDE))
        return;

    cairo_save(canvas);
    cairo_rectangle(canvas, box.x, box.y, box.width, box.height);
    cairo_clip(canvas);
    cairo_save(canvas);
    /* The unit circle's x goes to the major axis; east is left and north is up. */
    cairo_transform(canvas, &(cairo_matrix_t){
                                .xx = -scale_x * east * beam.major / 2,
                                .yx = -scale_y * north * beam.major / 2,
                                .xy = scale_x * north * beam.minor / 2,
                                .yy = -scale_y * east * beam.minor / 2,
                                .x0 = box.x + BEAM_INSET + half_width,
                                .y0 = box.y + box.height - BEAM_INSET - half_height,
                            });
    cairo_arc(canvas, 0, 0, 1, 0, 2 * M_PI);
    cairo_restore(canvas);
    cairo_set_source_rgb(canvas, 1, 1, 1);
    cairo_set_line_width(canvas, 1.5);
    cairo_stroke(canvas);
    cairo_restore(canvas);
}

static void draw_sky_axes(vic_canvas *canvas, vic_box box, const vic_sky_panel *panel) {
    vic_geometry geometry = panel->geometry;
    vic_window window = panel->window;
    double left = (geometry.nx / 2.0 + 0.5 - window.x) * geometry.cell_x;
    double bottom = (window.y - 0.5 - geometry.ny / 2.0) * geometry.cell_y;
    double right = left - window.nx * geometry.cell_x, top = bottom + window.ny * geometry.cell_y;
    vic_display_unit unit = vic_angle_unit(fmax(fmax(left, -right), fmax(top, -bottom)));
    vic_draw_axes(canvas, box,
                  (vic_axis){left / unit.size, right / unit.size, "RA offset", unit.name},
                  (vic_axis){bottom / unit.size, top / unit.size, "Dec offset", unit.name});
}

void vic_draw_sky_panel(vic_canvas *canvas, vic_box box, const vic_sky_panel *panel) {
    if (cairo_status(canvas) != CAIRO_STATUS_SUCCESS)
        return;
    vic_stretch stretch =
        vic_choose_stretch(panel->pixels, panel->geometry, panel->window, panel->noise);
    cairo_surface_t *surface = cairo_get_target(canvas);
    cairo_surface_flush(surface);
    paint_image(surface, box, panel, stretch);
    cairo_surface_mark_dirty(surface);
    if (panel->beam)
        draw_beam(canvas, box, panel);
    draw_sky_axes(canvas, box, panel);
    vic_draw_colour_bar(canvas, box, stretch, panel->beam ? "beam" : "pixel");
    vic_text_style style = {.size = VIC_LABEL_SIZE, .anchor = 0.5};
    vic_draw_text(canvas, box.x + box.width / 2.0, box.y - 16, style, "%s", panel->heading);
}
