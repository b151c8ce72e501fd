#include "plugin/products/plot/sky_panel.h"
#include "tests/support/empty_folder.h"

static const vic_box box = {100, 40, 200, 200};

static vic_geometry square(int side) {
    return (vic_geometry){side, side, VIC_ARCSEC, VIC_ARCSEC};
}

/* Draws the whole image, and reads it back through Cairo's own PNG reader. */
static cairo_surface_t *draw(const float *pixels, int side, const vic_beam *beam) {
    VIC_AUTO_PTR(vic_canvas) canvas = vic_canvas_new(440, 320);
    vic_sky_panel panel = {"", pixels, square(side), {0, 0, side, side}, 1, .beam = beam};
    vic_draw_sky_panel(canvas, box, &panel);
    assert_ok(vic_save_png(canvas, "x.png", &error));
    cairo_surface_t *surface = cairo_image_surface_create_from_png("x.png");
    assert_int_equal(cairo_surface_status(surface), CAIRO_STATUS_SUCCESS);
    return surface;
}

static int green(cairo_surface_t *surface, int x, int y) {
    return (int)(vic_canvas_row(surface, box.y + y)[box.x + x] >> 8 & 255);
}

static void a_point_in_the_north_east_shows_at_full_height_top_left(void **state) {
    (void)state;
    const int sides[] = {20, 150, 200, 1000};
    for (size_t i = 0; i < VIC_COUNT(sides); i++) {
        int side = sides[i];
        VIC_AUTO float *pixels = VIC_NEW_ZEROED(float, side * side);
        pixels[side * 9 / 10 * side + side / 5] = 50;
        cairo_surface_t *surface = draw(pixels, side, NULL);
        int best_x = 0, best_y = 0;
        for (int y = 0; y < box.height; y++)
            for (int x = 0; x < box.width; x++)
                if (green(surface, x, y) > green(surface, best_x, best_y))
                    best_x = x, best_y = y;
        assert_near(best_x + 0.5, 40 + 100.0 / side, 1.2);
        assert_near(best_y + 0.5, 20 - 100.0 / side, 1.2);
        assert_above(green(surface, best_x, best_y), 220);
        cairo_surface_destroy(surface);
    }
}

static void a_beam_at_45_degrees_leans_to_the_top_left(void **state) {
    (void)state;
    VIC_AUTO float *pixels = VIC_NEW_ZEROED(float, 200 * 200);
    cairo_surface_t *surface =
        draw(pixels, 200, &(vic_beam){80 * VIC_ARCSEC, 10 * VIC_ARCSEC, M_PI_4});
    double count = 0, sum_x = 0, sum_y = 0, sum_xy = 0;
    for (int y = 0; y < box.height; y++)
        for (int x = 0; x < box.width; x++)
            if (green(surface, x, y) > 128)
                count++, sum_x += x, sum_y += y, sum_xy += x * y;
    assert_above(sum_xy / count - sum_x * sum_y / (count * count), 200);
    cairo_surface_destroy(surface);
}

static void the_window_holds_all_the_emission(void **state) {
    (void)state;
    vic_beam beam = {3 * VIC_ARCSEC, 3 * VIC_ARCSEC, 0};
    VIC_AUTO float *pixels = random_floats(256 * 256, 1);
    assert_int_equal(vic_choose_window(pixels, square(256), beam, 1).nx, 256);
    pixels[250 * 256 + 30] = 1000;
    pixels[220 * 256 + 70] = -12;
    vic_window window = vic_choose_window(pixels, square(256), beam, 1);
    assert_between(window.nx, 41, 64);
    assert_between(window.x, 71 - window.nx, 30);
    assert_int_equal(window.y + window.ny, 256);
    pixels[0] = 12;
    assert_int_equal(vic_choose_window(pixels, square(256), beam, 1).ny, 256);
}

static void the_stretch_suits_a_jet_and_a_ring(void **state) {
    (void)state;
    vic_window whole = {0, 0, 256, 256};
    VIC_AUTO float *pixels = random_floats(256 * 256, 2);
    for (int i = 0; i < 30000; i++)
        pixels[i] += 20;
    pixels[0] = 1e4F;
    vic_stretch jet = vic_choose_stretch(pixels, square(256), whole, 1);
    assert_above(vic_stretch_fraction(jet, 20) - vic_stretch_fraction(jet, 0), 0.1);
    assert_near(vic_stretch_fraction(jet, 1e4), 1, 1e-9);

    for (int i = 0; i < 30000; i++)
        pixels[i] = i / 3.0F;
    vic_stretch ring = vic_choose_stretch(pixels, square(256), whole, 1);
    assert_between(vic_stretch_fraction(ring, 5e3), 0.5, 0.7);
    vic_levels levels = vic_stretch_levels(ring);
    assert_int_equal(vic_level_of(&levels, vic_stretch_value(ring, 100.5 / VIC_COLOUR_LEVELS)),
                     100);
    assert_int_equal(vic_level_of(&levels, INFINITY), VIC_COLOUR_LEVELS - 1);
    assert_int_equal(vic_level_of(&levels, NAN), 0);
}

static void the_stretch_starts_above_a_pedestal(void **state) {
    (void)state;
    vic_window whole = {0, 0, 2, 2};
    assert_near(vic_choose_stretch((float[]){8, 9, 9, 10}, square(2), whole, 1).low, 8, 0);
    assert_near(vic_choose_stretch((float[]){9, 9, 9, 9}, square(2), whole, 0).low, 0, 0);
}

static void ticks_are_round_and_short(void **state) {
    (void)state;
    assert_near(vic_round_step(0.013), 0.02, 1e-15);
    assert_near(vic_round_step(600), 1000, 1e-12);
    assert_string_equal(vic_angle_unit(64e-6 * VIC_ARCSEC).name, "µas");
    assert_string_equal(vic_angle_unit(90 * VIC_ARCSEC).name, "arcsec");
    assert_string_equal(vic_angle_unit(5 * VIC_DEGREE).name, "deg");
    assert_string_equal(vic_flux_unit(0.3).name, "mJy");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        test_in_empty_folder(a_point_in_the_north_east_shows_at_full_height_top_left),
        test_in_empty_folder(a_beam_at_45_degrees_leans_to_the_top_left),
        cmocka_unit_test(the_window_holds_all_the_emission),
        cmocka_unit_test(the_stretch_suits_a_jet_and_a_ring),
        cmocka_unit_test(the_stretch_starts_above_a_pedestal),
        cmocka_unit_test(ticks_are_round_and_short),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
