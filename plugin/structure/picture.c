/* NAME.structure.png: the image beside its surrogate, with the regions outlined. */
#include <string.h>

#include "plugin/products/plot/sky_panel.h"
#include "plugin/structure/verdicts.h"

/* In pixels, but for the last. */
enum {
    PANEL_SIDE = 560,
    NARROWEST_PAGE = 1000,
    TITLE_MARGIN = 52,
    LINE_HEIGHT = 24,
    EDGE = 14,
    MOST_LINES = 16,
};

static void widen(int *start, int *length, int other_start, int other_length) {
    int end = VIC_MAX(*start + *length, other_start + other_length);
    *start = VIC_MIN(*start, other_start);
    *length = end - *start;
}

/* Makes a side of the window at least `least` long, inside the image. */
static void lengthen(int *start, int *length, int least, int side) {
    least = VIC_CLAMP(least, *length, side);
    *start = VIC_CLAMP(*start - (least - *length) / 2, 0, side - least);
    *length = least;
}

/* A square that holds every region, with its surroundings. */
static vic_window window_of(const vic_subjects *subjects, vic_geometry geometry) {
    vic_window w = {0};
    for (size_t i = 0; i < subjects->count; i++) {
        const vic_patch *p = subjects->each[i].patch;
        if (!p)
            continue;
        w = w.nx ? w : (vic_window){p->x, p->y, p->nx, p->ny};
        widen(&w.x, &w.nx, p->x, p->nx);
        widen(&w.y, &w.ny, p->y, p->ny);
    }
    lengthen(&w.x, &w.nx, w.ny, geometry.nx);
    lengthen(&w.y, &w.ny, w.nx, geometry.ny);
    return w;
}

static bool is_inside(const vic_patch *p, int x, int y) {
    return x >= 0 && x < p->nx && y >= 0 && y < p->ny &&
           p->places[(size_t)y * p->nx + x] == VIC_INSIDE;
}

/* White if it is supported, and else grey. Its number stands above it. */
static void outline(vic_canvas *canvas, vic_box box, vic_window window, const vic_subject *subject,
                    size_t number) {
    const vic_patch *p = subject->patch;
    double width = (double)box.width / window.nx, height = (double)box.height / window.ny;
    double grey = subject->verdict.is_supported ? 1 : 0.6, label_x = 0, label_y = 0;
    for (int y = 0; y <= p->ny; y++)
        for (int x = 0; x <= p->nx; x++) {
            double left = box.x + (p->x + x - window.x) * width;
            double bottom = box.y + box.height - (p->y + y - window.y) * height;
            if (is_inside(p, x, y) != is_inside(p, x, y - 1)) {
                cairo_rectangle(canvas, round(left), round(bottom), ceil(width), 1);
                label_x = left, label_y = bottom;
            }
            if (is_inside(p, x, y) != is_inside(p, x - 1, y))
                cairo_rectangle(canvas, round(left), round(bottom), 1, -ceil(height));
        }
    cairo_set_source_rgb(canvas, grey, grey, grey);
    cairo_set_fill_rule(canvas, CAIRO_FILL_RULE_WINDING);
    cairo_fill(canvas);
    vic_draw_text(canvas, label_x, fmax(label_y, box.y + LINE_HEIGHT) - LINE_HEIGHT / 2.0,
                  (vic_text_style){.size = VIC_LABEL_SIZE, .anchor = 0.5, .grey = grey}, "%zu",
                  number);
}

static void list_verdicts(vic_canvas *canvas, int width, int top, const vic_verdicts *verdicts) {
    const vic_subjects *subjects = verdicts->subjects;
    vic_text_style style = {.size = VIC_LABEL_SIZE, .max_width = width - VIC_LEFT_MARGIN - EDGE};
    for (size_t i = 0; i < VIC_MIN(subjects->count, MOST_LINES); i++) {
        double y = top + ((double)i + 0.5) * LINE_HEIGHT;
        char text[256];
        if (i + 1 == MOST_LINES && subjects->count > MOST_LINES)
            vic_draw_text(canvas, VIC_LEFT_MARGIN, y, style, "and %zu more", subjects->count - i);
        else
            vic_draw_text(canvas, VIC_LEFT_MARGIN, y, style, "%zu   %s is %s", i + 1,
                          subjects->each[i].label,
                          vic_word_verdict(verdicts, &subjects->each[i], text));
    }
}

vic_status vic_draw_verdicts(const vic_verdicts *verdicts, const char *path, vic_error *error) {
    const vic_finished_run *run = verdicts->run;
    const vic_subjects *subjects = verdicts->subjects;
    vic_geometry geometry = run->file->axes.geometry;
    vic_window window = window_of(subjects, geometry);
    vic_box box = vic_sky_panel_box(geometry, window, PANEL_SIDE);
    int pitch = VIC_LEFT_MARGIN + box.width + VIC_COLOUR_BAR_MARGIN;
    int width = VIC_MAX(2 * pitch, NARROWEST_PAGE);
    box.x = width / 2 - pitch + VIC_LEFT_MARGIN;
    box.y = TITLE_MARGIN + VIC_HEADING_MARGIN;
    int top = box.y + box.height + VIC_BOTTOM_MARGIN + EDGE;
    int height = top + (int)VIC_MIN(subjects->count, MOST_LINES) * LINE_HEIGHT + EDGE;

    VIC_AUTO_PTR(vic_canvas) canvas = vic_canvas_new(width, height);
    vic_draw_text(canvas, width / 2.0, 28,
                  (vic_text_style){.size = 25, .anchor = 0.5, .max_width = width - 2 * EDGE},
                  "%s  ·  %s  ·  structure tests at %g%%", basename(run->name), run->method,
                  100 * verdicts->confidence);
    const char *headings[] = {run->sample_count ? "Posterior mean" : "Most probable image",
                              "Surrogate: the regions painted over"};
    for (int k = 0; k < 2; k++, box.x += pitch) {
        vic_draw_sky_panel(canvas, box,
                           &(vic_sky_panel){headings[k], k ? verdicts->surrogate : run->image,
                                            geometry, window, run->pixel_noise,
                                            .stretched_as = run->image});
        for (size_t i = 0; i < subjects->count; i++)
            if (subjects->each[i].patch)
                outline(canvas, box, window, &subjects->each[i], i + 1);
    }
    list_verdicts(canvas, width, top, verdicts);
    return vic_save_png(canvas, path, error);
}
