#include "plugin/products/plot/canvas.h"

#include <stdarg.h>
#include <stdio.h>

#include "fits_io/image.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>

/* Fontconfig reaches its configuration through offsets, which the leak checker cannot follow. */
__attribute__((visibility("default"))) const char *__lsan_default_suppressions(void) {
    return "leak:libfontconfig";
}

__attribute__((visibility("default"))) const char *__lsan_default_options(void) {
    return "print_suppressions=0";
}
#endif

vic_canvas *vic_canvas_new(int width, int height) {
    cairo_surface_t *surface = cairo_image_surface_create(CAIRO_FORMAT_RGB24, width, height);
    cairo_t *canvas = cairo_create(surface);
    cairo_surface_destroy(surface);
    cairo_set_source_rgb(canvas, 1, 1, 1);
    cairo_paint(canvas);
    cairo_set_line_width(canvas, 1);

    /* A desktop's settings could ask for coloured fringes. */
    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_NONE);
    cairo_set_font_options(canvas, options);
    cairo_font_options_destroy(options);
    return canvas;
}

void vic_canvas_free(vic_canvas *canvas) {
    cairo_destroy(canvas);
}

/* Showing bad text would stop all further drawing; asking for its glyphs does no harm. */
static bool can_show(vic_canvas *canvas, const char *text) {
    cairo_glyph_t *glyphs = NULL;
    cairo_status_t status = cairo_scaled_font_text_to_glyphs(
        cairo_get_scaled_font(canvas), 0, 0, text, -1, &glyphs, &(int){0}, NULL, NULL, NULL);
    cairo_glyph_free(glyphs);
    return status == CAIRO_STATUS_SUCCESS;
}

void vic_draw_text(vic_canvas *canvas, double x, double y, vic_text_style style, const char *format,
                   ...) {
    const double half_capital = 0.365;
    char given[512], escaped[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(given, sizeof given, format, arguments);
    va_end(arguments);

    cairo_save(canvas);
    cairo_translate(canvas, round(x), round(y));
    if (style.upward)
        cairo_transform(canvas, &(cairo_matrix_t){.yx = -1, .xy = 1});
    cairo_select_font_face(canvas, "sans-serif", CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_NORMAL);
    cairo_set_font_size(canvas, style.size);
    const char *text =
        can_show(canvas, given) ? given : vic_ascii_text(given, escaped, sizeof escaped);
    cairo_text_extents_t extents;
    cairo_text_extents(canvas, text, &extents);
    if (style.max_width > 0 && extents.x_advance > style.max_width) {
        style.size *= 0.97 * style.max_width / extents.x_advance;
        cairo_set_font_size(canvas, style.size);
        cairo_text_extents(canvas, text, &extents);
    }
    cairo_set_source_rgb(canvas, style.grey, style.grey, style.grey);
    cairo_move_to(canvas, round(-style.anchor * extents.x_advance),
                  round(half_capital * style.size));
    cairo_show_text(canvas, text);
    cairo_new_path(canvas);
    cairo_restore(canvas);
}

void vic_draw_line(vic_canvas *canvas, double x, double y, double dx, double dy) {
    cairo_move_to(canvas, dx == 0 ? floor(x) + 0.5 : x, dy == 0 ? floor(y) + 0.5 : y);
    cairo_rel_line_to(canvas, dx, dy);
    cairo_stroke(canvas);
}

void vic_draw_outline(vic_canvas *canvas, vic_box box) {
    cairo_rectangle(canvas, box.x - 0.5, box.y - 0.5, box.width + 1, box.height + 1);
    cairo_stroke(canvas);
}
