/* NAME.compare.png: a column for each deconvolver, with each row on one scale. */
#include "base/statistics.h"
#include "plugin/compare/comparison.h"
#include "plugin/products/plot/sky_panel.h"

/* In pixels. */
enum {
    SIDE = 300,
    GAP = 10,
    ROW_GAP = 12,
    PLOT_HEIGHT = 300,
    NARROWEST_PAGE = 1100,
};

typedef enum {
    MODEL,
    RESTORED,
    RESIDUAL,
    UNCERTAINTY,
    ROW_COUNT,
} row_kind;

typedef struct {
    const vic_comparison *c;
    vic_canvas *canvas;
    vic_window window;
    vic_box panel;
    int columns, rows; /* the truth, if there is one, has the first column */
} page;

/* NULL if that place is empty. */
static const float *pixels_at(const page *p, row_kind row, int column, const char **what) {
    static const char *const kinds[] = {"model", "restored", "residual", "standard deviation"};
    const vic_comparison *c = p->c;
    *what = kinds[row];
    if (c->truth && column == 0) {
        *what = (const char *[]){"true sky", "true sky at the beam", "", ""}[row];
        return (const float *[]){c->truth, c->truth_at_beam, NULL, NULL}[row];
    }
    const vic_images *images = c->entrants[column - (c->truth != NULL)].images;
    return (const float *[]){images->model, images->image, images->residual, images->std}[row];
}

/* CLEAN's spikes would leave every other model dark, so the models take the scale of the middling
   one, or of the truth. The other rows take that of their brightest. */
static const float *scale_of(const page *p, row_kind row) {
    const char *what;
    if (p->c->truth && row <= RESTORED)
        return pixels_at(p, row, 0, &what);
    float peaks[VIC_MOST_ENTRANTS + 1], ranked[VIC_MOST_ENTRANTS + 1];
    for (int column = 0; column < p->columns; column++) {
        const float *pixels = pixels_at(p, row, column, &what);
        ranked[column] = peaks[column] =
            pixels ? vic_peak(pixels, vic_pixel_count(p->c->entrants->images->geometry)) : -1;
    }
    float chosen = vic_quantile(ranked, p->columns, row == MODEL ? 0.4 : 1);
    int column = 0;
    while (column + 1 < p->columns && peaks[column] != chosen)
        column++;
    return pixels_at(p, row, column, &what);
}

/* Only the outer panels show their axes, and only the last of a row its colour bar. */
static void draw_row(const page *p, row_kind row) {
    const vic_images *first = p->c->entrants->images;
    const float *scale = scale_of(p, row);
    const char *what;
    int leftmost = p->columns, rightmost = 0;
    for (int column = 0; column < p->columns; column++)
        if (pixels_at(p, row, column, &what)) {
            leftmost = VIC_MIN(leftmost, column);
            rightmost = column;
        }
    for (int column = leftmost; column <= rightmost; column++) {
        const float *pixels = pixels_at(p, row, column, &what);
        if (!pixels)
            continue;
        int entrant = column - (p->c->truth != NULL);
        char heading[64];
        snprintf(heading, sizeof heading, "%s%s%s",
                 entrant < 0 ? "" : p->c->entrants[entrant].method->name, entrant < 0 ? "" : ": ",
                 what);
        vic_box box = p->panel;
        box.x = VIC_LEFT_MARGIN + column * (box.width + GAP);
        box.y = VIC_HEADING_MARGIN + (int)row * (box.height + VIC_HEADING_MARGIN + ROW_GAP);
        int left = column == leftmost ? VIC_LEFT_MARGIN : 1,
            right = column == rightmost ? VIC_COLOUR_BAR_MARGIN : 1;
        int below = (int)row == p->rows - 1 ? VIC_BOTTOM_MARGIN : 1;
        cairo_save(p->canvas);
        cairo_rectangle(p->canvas, box.x - left, box.y - VIC_HEADING_MARGIN,
                        box.width + left + right, box.height + VIC_HEADING_MARGIN + 8);
        cairo_rectangle(p->canvas, box.x - 1, box.y, box.width + 2, box.height + below);
        cairo_clip(p->canvas);
        bool is_per_beam = row == RESTORED || row == RESIDUAL;
        double noise =
            first->thermal_noise / (is_per_beam ? 1 : vic_beam_area(first->beam, first->geometry));
        vic_draw_sky_panel(p->canvas, box,
                           &(vic_sky_panel){.heading = heading,
                                            .pixels = pixels,
                                            .geometry = first->geometry,
                                            .window = p->window,
                                            .noise = noise,
                                            .beam = is_per_beam ? &first->beam : NULL,
                                            .stretched_as = scale});
        cairo_restore(p->canvas);
    }
}

static vic_display_unit baseline_unit(double longest) {
    static const vic_display_unit units[] = {{"Gλ", 1e9}, {"Mλ", 1e6}, {"kλ", 1e3}, {"λ", 1}};
    const vic_display_unit *unit = units;
    while (unit->size > 1 && longest < 2 * unit->size)
        unit++;
    return *unit;
}

static void dot(vic_canvas *canvas, vic_box box, double across, double up, double size) {
    cairo_rectangle(canvas, round(box.x + across * box.width - size / 2),
                    round(box.y + (1 - up) * box.height - size / 2), size, size);
}

static void draw_coverage(const page *p, vic_box box, double longest) {
    vic_display_unit unit = baseline_unit(longest);
    cairo_set_source_rgb(p->canvas, 0.25, 0.25, 0.25);
    for (int k = 0; k < p->c->sample_count; k++)
        for (int sign = -1; sign <= 1; sign += 2)
            dot(p->canvas, box, 0.5 - sign * (double)p->c->samples[k].u / (2 * longest),
                0.5 + sign * (double)p->c->samples[k].v / (2 * longest), 2);
    cairo_fill(p->canvas);
    double end = longest / unit.size;
    vic_draw_axes(p->canvas, box, (vic_axis){end, -end, "u", unit.name},
                  (vic_axis){-end, end, "v", unit.name});
}

/* Series -1 is the data. */
static void draw_series(const page *p, vic_box box, int series, double longest, double top) {
    const vic_comparison *c = p->c;
    uint32_t colours[VIC_COLOUR_LEVELS];
    vic_colour_map(colours);
    uint32_t colour = series < 0 ? 0xc0c0c0 : colours[20 + 170 * series / VIC_MAX(c->count - 1, 1)];
    cairo_set_source_rgb(p->canvas, (colour >> 16) / 255.0, (colour >> 8 & 255) / 255.0,
                         (colour & 255) / 255.0);
    for (int k = 0; k < c->sample_count; k++) {
        double amplitude = series < 0 ? c->samples[k].amplitude : c->entrants[series].amplitudes[k];
        if (amplitude < top)
            dot(p->canvas, box, hypotf(c->samples[k].u, c->samples[k].v) / longest, amplitude / top,
                series < 0 ? 3 : 2);
    }
    double x = box.x + box.width + 16, y = box.y + 12 + 24 * (series + 1);
    cairo_rectangle(p->canvas, x, y - 5, 10, 10);
    cairo_fill(p->canvas);
    vic_draw_text(p->canvas, x + 16, y, (vic_text_style){.size = VIC_LABEL_SIZE}, "%s",
                  series < 0 ? "data" : c->entrants[series].method->name);
}

static void draw_visibilities(const page *p, int top, int width) {
    const vic_comparison *c = p->c;
    float amplitudes[VIC_PLOTTED_SAMPLES] = {0};
    double longest = 1e-9;
    for (int k = 0; k < c->sample_count; k++) {
        longest = fmax(longest, 1.04 * hypotf(c->samples[k].u, c->samples[k].v));
        amplitudes[k] = c->samples[k].amplitude;
    }
    draw_coverage(p, (vic_box){VIC_LEFT_MARGIN, top, PLOT_HEIGHT, PLOT_HEIGHT}, longest);
    int left = 2 * VIC_LEFT_MARGIN + PLOT_HEIGHT + GAP;
    vic_box box = {left, top, width - left - VIC_COLOUR_BAR_MARGIN - GAP, PLOT_HEIGHT};
    double highest =
        fmax(1.15 * vic_quantile(amplitudes, VIC_MAX(c->sample_count, 1), 0.998), 1e-30);
    for (int series = -1; series < c->count; series++)
        draw_series(p, box, series, longest, highest);
    vic_display_unit length = baseline_unit(longest), flux = vic_flux_unit(highest);
    vic_draw_axes(p->canvas, box, (vic_axis){0, longest / length.size, "Baseline", length.name},
                  (vic_axis){0, highest / flux.size, "Amplitude", flux.name});
}

vic_status vic_write_comparison_figure(const vic_comparison *c, const char *path,
                                       vic_error *error) {
    const vic_images *first = c->entrants->images;
    page p = {c, .columns = c->count + (c->truth != NULL), .rows = UNCERTAINTY};
    for (int k = 0; k < c->count; k++)
        p.rows = c->entrants[k].images->std ? ROW_COUNT : p.rows;
    p.window = vic_choose_window(c->truth ? c->truth_at_beam : first->image, first->geometry,
                                 first->beam, fmax(first->thermal_noise, first->residual_rms));
    p.panel = vic_sky_panel_box(first->geometry, p.window, SIDE);
    int width = VIC_LEFT_MARGIN + p.columns * (p.panel.width + GAP) + VIC_COLOUR_BAR_MARGIN;
    width = VIC_MAX(width, NARROWEST_PAGE);
    int plots = p.rows * (p.panel.height + VIC_HEADING_MARGIN + ROW_GAP) + VIC_BOTTOM_MARGIN + GAP;
    VIC_AUTO_PTR(vic_canvas)
    canvas = p.canvas = vic_canvas_new(width, plots + PLOT_HEIGHT + VIC_BOTTOM_MARGIN);
    for (int row = 0; row < p.rows; row++)
        draw_row(&p, row);
    draw_visibilities(&p, plots, width);
    return vic_save_png(canvas, path, error);
}
