#include "plugin/products/plot/axes.h"

#include "base/numbers.h"

enum {
    TICK_LENGTH = 6,
    TICK_SPACING = 64, /* the least, in pixels */
    BAR_TICK_SPACING = 36,
    BAR_GAP = 12,
    BAR_WIDTH = 18,
    MAX_BAR_TICKS = 64,
};

static vic_display_unit fitting_unit(const vic_display_unit *units, size_t count, double largest) {
    while (count > 1 && largest < 2 * units[count - 1].size)
        count--;
    return units[count - 1];
}

vic_display_unit vic_angle_unit(double largest) {
    static const vic_display_unit units[] = {
        {"µas", 1e-6 * VIC_ARCSEC},  {"mas", 1e-3 * VIC_ARCSEC}, {"arcsec", VIC_ARCSEC},
        {"arcmin", 60 * VIC_ARCSEC}, {"deg", VIC_DEGREE},
    };
    return fitting_unit(units, VIC_COUNT(units), largest);
}

vic_display_unit vic_flux_unit(double largest) {
    static const vic_display_unit units[] = {
        {"nJy", 1e-9}, {"µJy", 1e-6}, {"mJy", 1e-3}, {"Jy", 1}, {"kJy", 1e3}, {"MJy", 1e6},
    };
    return fitting_unit(units, VIC_COUNT(units), largest);
}

double vic_round_step(double least) {
    double power = pow(10, floor(log10(least))), digit = least / power;
    return power * (digit <= 1 ? 1 : digit <= 2 ? 2 : digit <= 5 ? 5 : 10);
}

static void draw_number(vic_canvas *canvas, double x, double y, double anchor, double value) {
    vic_text_style style = {.size = VIC_LABEL_SIZE, .anchor = anchor, .max_width = 60};
    vic_draw_text(canvas, x, y, style, "%s%.6g", value < 0 ? "−" : "", fabs(value));
}

static void draw_axis(vic_canvas *canvas, vic_box box, vic_axis axis, bool upward) {
    int length = upward ? box.height : box.width, bottom = box.y + box.height;
    double span = axis.end - axis.start, step = vic_round_step(fabs(span) * TICK_SPACING / length);
    double first = ceil(fmin(axis.start, axis.end) / step);
    for (int i = 0; (first + i) * step <= fmax(axis.start, axis.end) && i < length; i++) {
        double value = (first + i) * step, along = (value - axis.start) / span * length;
        if (upward) {
            vic_draw_line(canvas, box.x, bottom - along, -TICK_LENGTH - 1, 0);
            draw_number(canvas, box.x - TICK_LENGTH - 5, bottom - along, 1, value);
        } else {
            vic_draw_line(canvas, box.x + along, bottom, 0, TICK_LENGTH + 1);
            draw_number(canvas, box.x + along, bottom + TICK_LENGTH + 14, 0.5, value);
        }
    }
    vic_text_style style = {.size = VIC_LABEL_SIZE, .anchor = 0.5, .upward = upward};
    vic_draw_text(canvas, upward ? box.x - VIC_LEFT_MARGIN + 24 : box.x + box.width / 2.0,
                  upward ? box.y + box.height / 2.0 : bottom + VIC_BOTTOM_MARGIN - 18, style,
                  *axis.unit ? "%s (%s)" : "%s%s", axis.label, axis.unit);
}

void vic_draw_axes(vic_canvas *canvas, vic_box box, vic_axis x, vic_axis y) {
    cairo_set_source_rgb(canvas, 0, 0, 0);
    vic_draw_outline(canvas, box);
    draw_axis(canvas, box, x, false);
    draw_axis(canvas, box, y, true);
}

typedef struct {
    vic_stretch stretch;
    int length, count;
    double values[MAX_BAR_TICKS], heights[MAX_BAR_TICKS];
} bar_ticks;

static void offer_tick(bar_ticks *ticks, double value) {
    double height = vic_stretch_fraction(ticks->stretch, value) * ticks->length;
    bool fits = height > -0.01 && height < ticks->length + 0.01 && ticks->count < MAX_BAR_TICKS;
    for (int i = 0; i < ticks->count; i++)
        fits &= fabs(height - ticks->heights[i]) >= BAR_TICK_SPACING;
    if (fits) {
        ticks->values[ticks->count] = value;
        ticks->heights[ticks->count++] = height;
    }
}

/* Even steps where the stretch is nearly linear; else the roundest numbers that have room. */
static void choose_ticks(bar_ticks *ticks) {
    vic_stretch stretch = ticks->stretch;
    double largest = fmax(stretch.high, -stretch.low);
    offer_tick(ticks, 0);
    if (largest < 4 * stretch.softening) {
        double least =
            stretch.high - vic_stretch_value(stretch, 1 - 1.0 * BAR_TICK_SPACING / ticks->length);
        double step = vic_round_step(least);
        for (int i = 0; i < MAX_BAR_TICKS; i++)
            offer_tick(ticks, (ceil(stretch.low / step) + i) * step);
        return;
    }
    const int digits[] = {1, 5, 2};
    for (size_t i = 0; i < VIC_COUNT(digits); i++)
        for (int power = (int)log10(largest); pow(10, power + 1) > stretch.softening; power--) {
            offer_tick(ticks, digits[i] * pow(10, power));
            offer_tick(ticks, -digits[i] * pow(10, power));
        }
}

void vic_draw_colour_bar(vic_canvas *canvas, vic_box box, vic_stretch stretch, const char *per) {
    vic_box bar = {box.x + box.width + BAR_GAP, box.y, BAR_WIDTH, box.height};
    uint32_t colours[VIC_COLOUR_LEVELS];
    vic_colour_map(colours);
    for (int row = 0; row < bar.height; row++) {
        uint32_t colour = colours[row * VIC_COLOUR_LEVELS / bar.height];
        cairo_set_source_rgb(canvas, (colour >> 16) / 255.0, (colour >> 8 & 255) / 255.0,
                             (colour & 255) / 255.0);
        vic_draw_line(canvas, bar.x, bar.y + bar.height - 1 - row, bar.width, 0);
    }
    cairo_set_source_rgb(canvas, 0, 0, 0);
    vic_draw_outline(canvas, bar);

    vic_display_unit unit = vic_flux_unit(fmax(stretch.high, -stretch.low));
    bar_ticks ticks = {.stretch = stretch, .length = bar.height};
    choose_ticks(&ticks);
    for (int i = 0; i < ticks.count; i++) {
        double x = bar.x + bar.width, y = bar.y + bar.height - ticks.heights[i];
        vic_draw_line(canvas, x, y, TICK_LENGTH, 0);
        draw_number(canvas, x + TICK_LENGTH + 3, y, 0, ticks.values[i] / unit.size);
    }
    vic_text_style style = {.size = VIC_LABEL_SIZE, .anchor = 0.5, .upward = true};
    vic_draw_text(canvas, box.x + box.width + VIC_COLOUR_BAR_MARGIN - 22, bar.y + bar.height / 2.0,
                  style, "%s/%s", unit.name, per);
}
