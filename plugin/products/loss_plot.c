#include "plugin/products/loss_plot.h"

#include "base/numbers.h"
#include "base/statistics.h"
#include "plugin/products/plot/axes.h"

enum {
    WIDTH = 960,
    HEIGHT = 600,
    TOP_MARGIN = 56,
    RIGHT_MARGIN = 40,
    HELD_OUT_LEVEL = 130, /* of the colour map */
};

#define TRAINING_GREY 0.55

typedef struct {
    int count;
    float steps[VIC_HISTORY_POINTS], losses[VIC_HISTORY_POINTS];
} curve;

typedef struct {
    vic_box box;
    vic_axis x, y;
} frame;

static curve training_curve(const vic_history *history) {
    curve c = {0};
    for (int k = 0; k < VIC_HISTORY_POINTS; k++)
        if (history->points.count[k]) {
            c.steps[c.count] =
                ldexpf((float)k, history->doublings) + (history->points.count[k] + 1) / 2;
            c.losses[c.count++] = history->points.sum[k] / history->points.count[k];
        }
    return c;
}

/* Spikes run off the top. */
static vic_axis loss_axis(curve training, const vic_history *history) {
    double low = INFINITY, high = -INFINITY;
    if (training.count) {
        low = vic_quantile(training.losses, training.count, 0);
        high = vic_quantile(training.losses, training.count, 0.98);
    }
    for (int k = 0; k < history->validation_count; k++) {
        low = fmin(low, history->points.validation_loss[k]);
        if (k == 0 || k == history->validation_count - 1)
            high = fmax(high, history->points.validation_loss[k]);
    }
    double margin = 0.06 * fmax(high - low, 0.01);
    return (vic_axis){low - margin, high + margin, "Loss", ""};
}

static void draw_curve(vic_canvas *canvas, frame f, const float *steps, const float *losses,
                       int count, double width, bool dotted) {
    cairo_save(canvas);
    cairo_rectangle(canvas, f.box.x - 8, f.box.y, f.box.width + 16, f.box.height);
    cairo_clip(canvas);
    cairo_set_line_cap(canvas, CAIRO_LINE_CAP_ROUND);
    cairo_set_line_join(canvas, CAIRO_LINE_JOIN_ROUND);
    for (int dots = 0; dots <= dotted; dots++) {
        for (int k = 0; k < count; k++) {
            double height = fmin((losses[k] - f.y.start) / (f.y.end - f.y.start), 10);
            double x = f.box.x + f.box.width * steps[k] / f.x.end;
            double y = f.box.y + f.box.height * (1 - height);
            if (dots)
                cairo_move_to(canvas, x, y);
            cairo_line_to(canvas, x, y);
        }
        cairo_set_line_width(canvas, dots ? 4 * width : width);
        cairo_stroke(canvas);
    }
    cairo_restore(canvas);
}

static void draw_key(vic_canvas *canvas, vic_box box, int row, const char *name) {
    double right = box.x + box.width - 16, y = box.y + 24 + 26 * row;
    cairo_rectangle(canvas, right - 28, y - 1, 28, 3);
    cairo_fill(canvas);
    vic_draw_text(canvas, right - 38, y, (vic_text_style){.size = VIC_LABEL_SIZE, .anchor = 1},
                  "%s", name);
}

vic_status vic_write_loss_plot(const char *path, const char *title, const vic_history *history,
                               vic_error *error) {
    curve training = training_curve(history);
    frame f = {{VIC_LEFT_MARGIN, TOP_MARGIN, WIDTH - VIC_LEFT_MARGIN - RIGHT_MARGIN,
                HEIGHT - TOP_MARGIN - VIC_BOTTOM_MARGIN},
               {0, (double)history->steps, "Step", ""},
               loss_axis(training, history)};
    VIC_AUTO_PTR(vic_canvas) canvas = vic_canvas_new(WIDTH, HEIGHT);
    vic_draw_text(canvas, f.box.x + f.box.width / 2.0, TOP_MARGIN / 2.0,
                  (vic_text_style){.size = 22, .anchor = 0.5, .max_width = f.box.width}, "%s",
                  title);
    vic_draw_axes(canvas, f.box, f.x, f.y);

    cairo_set_source_rgb(canvas, TRAINING_GREY, TRAINING_GREY, TRAINING_GREY);
    draw_curve(canvas, f, training.steps, training.losses, training.count, 1.5, false);
    draw_key(canvas, f.box, 0, "training batches");
    uint32_t colours[VIC_COLOUR_LEVELS];
    vic_colour_map(colours);
    uint32_t rgb = colours[HELD_OUT_LEVEL];
    cairo_set_source_rgb(canvas, (rgb >> 16 & 255) / 255.0, (rgb >> 8 & 255) / 255.0,
                         (rgb & 255) / 255.0);
    draw_curve(canvas, f, history->points.validation_step, history->points.validation_loss,
               history->validation_count, 2.5, true);
    draw_key(canvas, f.box, 1, "held-out problems, averaged weights");
    return vic_save_png(canvas, path, error);
}
