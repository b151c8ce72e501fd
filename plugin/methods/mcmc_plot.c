#include "plugin/methods/mcmc_plot.h"

#include "base/numbers.h"
#include "plugin/products/plot/axes.h"

enum {
    BOX_WIDTH = 520,
    BOX_HEIGHT = 280,
    TOP_MARGIN = 56,
    GAP = 30,
    COLUMN = VIC_LEFT_MARGIN + BOX_WIDTH + GAP,
    ROW = BOX_HEIGHT + VIC_BOTTOM_MARGIN + GAP / 2,
    DARKEST = 40, /* of the colour map */
    LIGHTEST = 190,
};

#define GOAL_GREY 0.55

typedef struct {
    vic_canvas *canvas;
    vic_box box;
    vic_axis x, y;
} panel;

static panel begin_panel(vic_canvas *canvas, int column, int row, double iterations, vic_axis y) {
    double margin = 0.06 * (y.end - y.start) + 1e-6 * fabs(y.end) + 1e-12;
    panel p = {canvas,
               {column * COLUMN + VIC_LEFT_MARGIN, TOP_MARGIN + row * ROW, BOX_WIDTH, BOX_HEIGHT},
               {0, iterations, "Iterations after burn-in", ""},
               {y.start - margin, y.end + margin, y.label, y.unit}};
    vic_draw_axes(canvas, p.box, p.x, p.y);
    return p;
}

static void line_to(panel p, double x, double y) {
    double height = VIC_CLAMP((y - p.y.start) / (p.y.end - p.y.start), 0, 1);
    cairo_line_to(p.canvas, p.box.x + p.box.width * x / p.x.end,
                  p.box.y + p.box.height * (1 - height));
}

/* `shade` runs from 0 to 1. */
static void stroke(panel p, double shade, double width) {
    uint32_t colours[VIC_COLOUR_LEVELS];
    vic_colour_map(colours);
    uint32_t rgb = colours[(int)(DARKEST + shade * (LIGHTEST - DARKEST))];
    cairo_save(p.canvas);
    cairo_set_source_rgb(p.canvas, (rgb >> 16 & 255) / 255.0, (rgb >> 8 & 255) / 255.0,
                         (rgb & 255) / 255.0);
    cairo_set_line_join(p.canvas, CAIRO_LINE_JOIN_ROUND);
    cairo_set_line_width(p.canvas, width);
    cairo_stroke(p.canvas);
    cairo_restore(p.canvas);
}

static void draw_traces(vic_canvas *canvas, const vic_mcmc_diagnostics *d, int trace,
                        const char *label) {
    double low = INFINITY, high = -INFINITY;
    for (int chain = 0; chain < d->chains; chain++)
        for (int k = 0; k < d->length; k++) {
            low = fmin(low, d->traces[trace][chain][k]);
            high = fmax(high, d->traces[trace][chain][k]);
        }
    vic_display_unit unit =
        trace == VIC_TRACE_FLUX ? vic_flux_unit(fmax(high, -low)) : (vic_display_unit){"", 1};
    panel p = begin_panel(canvas, trace, 0, d->last.iterations,
                          (vic_axis){low / unit.size, high / unit.size, label, unit.name});
    for (int chain = 0; chain < d->chains; chain++) {
        for (int k = 0; k < d->length; k++)
            line_to(p, (k + 1) * d->spacing, d->traces[trace][chain][k] / unit.size);
        stroke(p, chain / (d->chains - 1.0), 0.8);
    }
}

static void draw_test(panel p, const vic_mcmc_diagnostics *d, bool is_rhat, double goal) {
    line_to(p, 0, goal);
    line_to(p, p.x.end, goal);
    cairo_save(p.canvas);
    cairo_set_source_rgb(p.canvas, GOAL_GREY, GOAL_GREY, GOAL_GREY);
    cairo_set_dash(p.canvas, (const double[]){6}, 1, 0);
    cairo_stroke(p.canvas);
    cairo_restore(p.canvas);
    for (int k = 0; k <= d->check_count; k++) {
        vic_mcmc_check check = k < d->check_count ? d->checks[k] : d->last;
        line_to(p, check.iterations, is_rhat ? check.rhat : check.ess);
    }
    stroke(p, 0.5, 2.5);
}

vic_status vic_write_mcmc_plot(const char *path, const vic_mcmc_diagnostics *d, vic_error *error) {
    VIC_AUTO_PTR(vic_canvas) canvas = vic_canvas_new(2 * COLUMN, TOP_MARGIN + 2 * ROW);
    vic_draw_text(canvas, COLUMN, TOP_MARGIN / 2.0, (vic_text_style){.size = 22, .anchor = 0.5},
                  "%d chains have %sconverged: R-hat at most %.3f, and at least %.0f effective "
                  "samples",
                  d->chains, vic_passes(d->last, d->goal) ? "" : "NOT ", d->last.rhat, d->last.ess);
    draw_traces(canvas, d, VIC_TRACE_POTENTIAL, "U less its mean");
    draw_traces(canvas, d, VIC_TRACE_FLUX, "Total flux");
    double end = d->last.iterations, highest = 1 + 6 * (fmaxf(d->last.rhat, d->goal.rhat) - 1);
    vic_axis rhat = {1, highest, "Largest split R-hat", ""};
    vic_axis ess = {0, fmaxf(d->last.ess, d->goal.ess), "Least effective samples", ""};
    draw_test(begin_panel(canvas, 0, 1, end, rhat), d, true, d->goal.rhat);
    draw_test(begin_panel(canvas, 1, 1, end, ess), d, false, d->goal.ess);
    return vic_save_png(canvas, path, error);
}
