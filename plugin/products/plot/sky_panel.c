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

typedef struct {
    cairo_surface_t *surface;
    vic_box box;
    const float *corner; /* the window's first pixel */
    size_t row_length;
    vic_window window;
    vic_levels levels;
    uint32_t colours[VIC_COLOUR_LEVELS];
} painting;

/* Row `y` of the box, counted upwards. */
static uint32_t *row_to_paint(const painting *paint, int y) {
    return vic_canvas_row(paint->surface, paint->box.y + paint->box.height - 1 - y) + paint->box.x;
}

/* The mean keeps noise from looking like a bright floor; the extreme keeps a point source. */
static float reduce(const float *block, size_t row_length, int nx, int ny, float source_level) {
    float sum = 0, low = 0, high = 0;
    for (int y = 0; y < ny; y++)
        for (int x = 0; x < nx; x++) {
            float value = block[y * row_length + x];
            sum += value;
            low = VIC_MIN(value, low);
            high = VIC_MAX(value, high);
        }
    return VIC_MAX(high, -low) <= source_level ? sum / (nx * ny) : high >= -low ? high : low;
}

static void paint_blocks(const painting *paint, float source_level) {
    vic_box box = paint->box;
    int edges[LONGEST_SIDE + 1] = {0};
    for (int x = 0; x <= box.width; x++)
        edges[x] = x * paint->window.nx / box.width;
    for (int y = 0; y < box.height; y++) {
        int first = y * paint->window.ny / box.height;
        int rows = VIC_MAX((y + 1) * paint->window.ny / box.height - first, 1);
        uint32_t *out = row_to_paint(paint, y);
        for (int x = 0; x < box.width; x++) {
            float value =
                reduce(paint->corner + first * paint->row_length + edges[x], paint->row_length,
                       VIC_MAX(edges[x + 1] - edges[x], 1), rows, source_level);
            out[x] = paint->colours[vic_level_of(&paint->levels, value)];
        }
    }
}

/* Catmull-Rom interpolation along one axis. */
typedef struct {
    int pixel[4];
    float weight[4];
} taps;

static taps taps_at(int index, int length, int pixels) {
    double position = (index + 0.5) * pixels / length - 0.5;
    int before = (int)floor(position);
    float t = position - before, u = 1 - t;
    taps at = {.weight = {-t * u * u / 2, u + t * u * (1 - 1.5F * t), t + t * u * (1 - 1.5F * u),
                          -t * t * u / 2}};
    for (int i = 0; i < 4; i++)
        at.pixel[i] = VIC_CLAMP(before - 1 + i, 0, pixels - 1);
    return at;
}

/* Colour levels are interpolated, since the stretch would give interpolated values square edges.
   `levels` has room for the window. */
static void paint_smoothly(const painting *paint, uint8_t *levels) {
    int nx = paint->window.nx, ny = paint->window.ny;
    for (int y = 0; y < ny; y++)
        for (int x = 0; x < nx; x++)
            levels[y * nx + x] =
                vic_level_of(&paint->levels, paint->corner[y * paint->row_length + x]);
    taps columns[LONGEST_SIDE];
    for (int x = 0; x < paint->box.width; x++)
        columns[x] = taps_at(x, paint->box.width, nx);

    for (int y = 0; y < paint->box.height; y++) {
        taps rows = taps_at(y, paint->box.height, ny);
        float line[LONGEST_SIDE] = {0};
        for (int i = 0; i < 4; i++)
            for (int x = 0; x < nx; x++)
                line[x] += rows.weight[i] * levels[rows.pixel[i] * nx + x];
        uint32_t *out = row_to_paint(paint, y);
        for (int x = 0; x < paint->box.width; x++) {
            float level = 0.5F;
            for (int i = 0; i < 4; i++)
                level += columns[x].weight[i] * line[columns[x].pixel[i]];
            out[x] = paint->colours[VIC_CLAMP((int)level, 0, VIC_COLOUR_LEVELS - 1)];
        }
    }
}

static void paint_image(cairo_surface_t *surface, vic_box box, const vic_sky_panel *panel,
                        vic_stretch stretch) {
    vic_window window = panel->window;
    painting paint = {
        .surface = surface,
        .box = box,
        .corner = panel->pixels + (size_t)window.y * panel->geometry.nx + window.x,
        .row_length = panel->geometry.nx,
        .window = window,
        .levels = vic_stretch_levels(stretch),
    };
    vic_colour_map(paint.colours);
    /* A model can hold lone bright pixels, which interpolation dims unless they are enlarged. */
    int least_zoom = panel->beam ? 1 : 2;
    bool is_enlarged = least_zoom * window.nx <= box.width && least_zoom * window.ny <= box.height;
    VIC_AUTO uint8_t *levels = is_enlarged ? VIC_NEW(uint8_t, window.nx * window.ny) : NULL;
    if (levels)
        paint_smoothly(&paint, levels);
    else
        paint_blocks(&paint, 4 * panel->noise);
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
    cairo_set_source_rgb(canvas, 0.45, 0.45, 0.45);
    cairo_fill_preserve(canvas);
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
        vic_choose_stretch(panel->stretched_as ? panel->stretched_as : panel->pixels,
                           panel->geometry, panel->window, panel->noise);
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
