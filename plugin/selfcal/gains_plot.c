/* NAME.gains.png: each station's amplitude and phase against time, with a colour for each band. */
#include "base/quantity.h"
#include "plugin/products/plot/axes.h"
#include "plugin/selfcal/solutions.h"

enum {
    PANEL_WIDTH = 300,
    PANEL_HEIGHT = 180,
    HEADING = 30,
    TITLE = 56,
    GAP = 14,
    MOST_COLUMNS = 8,
    MOST_STATIONS = 128,
    CELL_WIDTH = VIC_LEFT_MARGIN + PANEL_WIDTH + GAP,
    CELL_HEIGHT = HEADING + 2 * PANEL_HEIGHT + GAP + VIC_BOTTOM_MARGIN,
    DARKEST_LEVEL = 45,
    LIGHTEST_LEVEL = 165,
};

typedef struct {
    const vic_solutions *solutions;
    vic_canvas *canvas;
    int columns;
    double midnight; /* seconds since MJD 0 */
    vic_axis time, values[2];
    uint32_t colours[VIC_COLOUR_LEVELS];
} plot;

static double value_of(const vic_solution *s, int part) {
    return part ? atan2f(s->gain.im, s->gain.re) / VIC_DEGREE : hypotf(s->gain.re, s->gain.im);
}

static double hour_of(const plot *p, double time) {
    return (time - p->midnight) / 3600;
}

static void choose_axes(plot *p) {
    const vic_timeline *timeline = p->solutions->calibration->timeline;
    p->midnight = VIC_DAY * floor(timeline->time[0] / VIC_DAY);
    double start = hour_of(p, timeline->time[0]),
           end = hour_of(p, timeline->time[timeline->count - 1]);
    double margin = fmax(0.04 * (end - start), 0.01), low = 0.98, high = 1.02, turn = 1;
    for (size_t k = 0; k < p->solutions->count; k++) {
        low = fmin(low, value_of(&p->solutions->items[k], 0));
        high = fmax(high, value_of(&p->solutions->items[k], 0));
        turn = fmax(turn, fabs(value_of(&p->solutions->items[k], 1)));
    }
    p->time = (vic_axis){start - margin, end + margin, "UTC", "h"};
    p->values[0] = (vic_axis){low - 0.1 * (high - low), high + 0.1 * (high - low), "Amplitude", ""};
    p->values[1] = (vic_axis){-1.15 * turn, 1.15 * turn, "Phase", "°"};
}

static vic_box box_of(const plot *p, int station, int part) {
    return (vic_box){station % p->columns * CELL_WIDTH + VIC_LEFT_MARGIN,
                     TITLE + station / p->columns * CELL_HEIGHT + HEADING +
                         part * (PANEL_HEIGHT + GAP),
                     PANEL_WIDTH, PANEL_HEIGHT};
}

static void take_colour(const plot *p, size_t band) {
    size_t last = p->solutions->calibration->timeline->band_count - 1;
    uint32_t rgb =
        p->colours[DARKEST_LEVEL + (LIGHTEST_LEVEL - DARKEST_LEVEL) * band / VIC_MAX(last, 1)];
    cairo_set_source_rgb(p->canvas, (rgb >> 16 & 255) / 255.0, (rgb >> 8 & 255) / 255.0,
                         (rgb & 255) / 255.0);
}

static void draw_solution(const plot *p, const vic_solution *s, int size) {
    take_colour(p, s->band);
    for (int part = 0; part < 2; part++) {
        vic_box box = box_of(p, s->station, part);
        vic_axis y = p->values[part];
        double scale = box.width / (p->time.end - p->time.start);
        double left = box.x + scale * (hour_of(p, s->start) - p->time.start);
        double height = box.height * (value_of(s, part) - y.start) / (y.end - y.start);
        cairo_rectangle(p->canvas, round(left - size / 2.0),
                        round(box.y + box.height - height - size / 2.0),
                        round(scale * (s->end - s->start) / 3600) + size, size);
    }
    cairo_fill(p->canvas);
}

static void draw_frames(const plot *p, int station) {
    vic_box upper = box_of(p, station, 0), lower = box_of(p, station, 1);
    vic_draw_axes(p->canvas, upper, p->time, p->values[0]);
    /* The upper panel shares the lower one's time axis. */
    cairo_set_source_rgb(p->canvas, 1, 1, 1);
    cairo_rectangle(p->canvas, upper.x - 3, upper.y + upper.height + 2, upper.width + GAP + 3,
                    VIC_BOTTOM_MARGIN);
    cairo_fill(p->canvas);
    vic_draw_axes(p->canvas, lower, p->time, p->values[1]);
    vic_draw_text(p->canvas, upper.x + upper.width / 2.0, upper.y - HEADING / 2.0,
                  (vic_text_style){.size = 20, .anchor = 0.5, .max_width = upper.width}, "%s",
                  vic_station_name(p->solutions, station));
}

static void draw_title(const plot *p, int shown) {
    const vic_calibration *calibration = p->solutions->calibration;
    int width = p->columns * CELL_WIDTH;
    vic_text_style style = {.size = 22, .max_width = width / 2.0 - VIC_LEFT_MARGIN};
    vic_draw_text(p->canvas, VIC_LEFT_MARGIN, TITLE / 2.0, style, "%s: gains of %s%d stations",
                  calibration->calibrated->provenance.field.name,
                  shown < calibration->timeline->station_count ? "the first " : "", shown);
    size_t last = calibration->timeline->band_count - 1;
    for (int key = 0; key <= (last > 0); key++) {
        double x = width - 160 * (2 - key);
        take_colour(p, key * last);
        cairo_rectangle(p->canvas, x, TITLE / 2.0 - 3, 14, 6);
        cairo_fill(p->canvas);
        vic_draw_text(p->canvas, x + 22, TITLE / 2.0, (vic_text_style){.size = VIC_LABEL_SIZE},
                      "%s",
                      VIC_QUANTITY_TEXT(vic_band_centre(p->solutions, key * last), VIC_FREQUENCY));
    }
}

vic_status vic_write_gains_plot(const void *context, const char *path, vic_error *error) {
    const vic_solutions *solutions = context;
    int stations = VIC_MIN(solutions->calibration->timeline->station_count, MOST_STATIONS);
    plot p = {solutions, .columns = VIC_MIN((int)ceil(sqrt(1.4 * stations)), MOST_COLUMNS)};
    VIC_AUTO_PTR(vic_canvas)
    canvas = p.canvas = vic_canvas_new(p.columns * CELL_WIDTH + GAP,
                                       TITLE + VIC_CEIL_DIV(stations, p.columns) * CELL_HEIGHT);
    vic_colour_map(p.colours);
    choose_axes(&p);
    draw_title(&p, stations);
    for (int station = 0; station < stations; station++)
        draw_frames(&p, station);
    int size = solutions->count > 200 * (size_t)stations ? 2 : 4;
    for (size_t k = 0; k < solutions->count; k++)
        if (solutions->items[k].station < stations)
            draw_solution(&p, &solutions->items[k], size);
    return vic_save_png(canvas, path, error);
}
