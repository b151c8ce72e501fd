#include "tests/support/testing.h"

#include "measure/coverage.h"
#include "tests/support/direct_sum.h"

enum {
    ROWS = 200
};

/* At a wavelength of 1 m, with lengths in even ratios from `shortest` to `longest`, and w = u. */
static vic_visibilities *array(double shortest, double longest, double dish) {
    vic_visibilities *data = scattered_visibilities((scatter){ROWS, 1, {0, 0, 0}, 0, 1});
    data->provenance.dish_diameter = dish;
    data->bands[0].per_metre[0] = data->bands[1].per_metre[0] = data->bands[1].per_metre[1] = 1;
    for (int index = 0; index < ROWS; index++) {
        double length = shortest * pow(longest / shortest, index / (ROWS - 1.0));
        double *uvw = data->rows[index].uvw;
        uvw[0] = uvw[2] = -0.6 * length;
        uvw[1] = 0.8 * length;
    }
    return data;
}

static vic_geometry suggest(const vic_visibilities *data, vic_geometry wanted) {
    vic_geometry geometry = {0};
    assert_ok(vic_suggest_geometry(data, wanted, &geometry, &error));
    return geometry;
}

static vic_geometry suggest_for(double shortest, double longest, double dish) {
    VIC_AUTO_PTR(vic_visibilities) data = array(shortest, longest, dish);
    return suggest(data, (vic_geometry){0});
}

static void measures_only_usable_samples_at_their_own_frequency(void **state) {
    (void)state;
    VIC_AUTO_PTR(vic_visibilities) data = array(100, 1e4, 0);
    data->bands[1].per_metre[1] = 1.5;
    vic_coverage all = vic_measure_coverage(data);
    assert_near(all.shortest, 100, 1e-9);
    assert_near(all.longest, 1.5e4, 1e-9);
    assert_near(all.w_largest, 9e3, 1e-9);
    assert_between(all.short_baseline, 120, 160);

    for (size_t k = 0; k < data->sample_count; k++)
        data->weight[k] = 0;
    data->weight[0] = 3;
    data->weight[data->sample_count - 2] = 1;
    vic_coverage two = vic_measure_coverage(data);
    assert_near(two.longest, 1e4, 1e-9);
    assert_near(two.w_rms, sqrt((3 * 60.0 * 60 + 6e3 * 6e3) / 4), 1e-9);
}

static void suggestions_are_round_quick_and_sample_the_fringes(void **state) {
    (void)state;
    for (int step = 0; step < 300; step++) {
        double longest = 30 * pow(1.07, step);
        vic_geometry geometry = suggest_for(longest / (2 + step), longest, step % 2 * longest / 90);
        assert_between(1 / (longest * geometry.cell_x), 3.4, 4.7);
        double arcsec = geometry.cell_x / VIC_ARCSEC;
        double digits = arcsec / pow(10, floor(log10(arcsec)) - 1);
        assert_near(digits, round(digits), 1e-9);
        assert_in_range(geometry.nx, 128, 2048);
        assert_int_equal(geometry.nx % 16, 0);
        assert_true(geometry.nx == geometry.ny && geometry.cell_x == geometry.cell_y);
        assert_below(geometry.nx * geometry.cell_x, M_SQRT2);
    }
}

static void the_field_covers_the_primary_beam_up_to_a_limit(void **state) {
    (void)state;
    vic_geometry compact = suggest_for(200, 1e4, 120);
    assert_between(compact.nx * compact.cell_x, 1.5 / 120, 1.8 / 120);
    assert_int_equal(suggest_for(3000, 2e5, 120).nx, 2048);
}

static void vlbi_gets_what_its_short_baselines_see(void **state) {
    (void)state;
    vic_geometry vlba = suggest_for(1e7, 2.3e8, 700);
    assert_between(vlba.nx * vlba.cell_x / VIC_ARCSEC, 0.06, 0.1);

    VIC_AUTO_PTR(vic_visibilities) eht = array(1.3e9, 8e9, 8000);
    for (int index = 0; index < ROWS / 5; index++)
        eht->rows[4 * index + 1].uvw[0] = eht->rows[4 * index + 1].uvw[1] = 1e6;
    vic_geometry fine = suggest(eht, (vic_geometry){0});
    assert_near(fine.cell_x / VIC_ARCSEC, 3e-6, 1e-12);
    assert_between(fine.nx, 128, 256);
}

static void a_tiny_array_keeps_its_corners_on_the_sky(void **state) {
    (void)state;
    vic_geometry geometry = suggest_for(1, 5, 0);
    assert_between(geometry.nx * geometry.cell_x, 1, M_SQRT2);
}

static void keeps_what_was_asked_for(void **state) {
    (void)state;
    VIC_AUTO_PTR(vic_visibilities) data = array(200, 1e4, 120);
    vic_geometry sized = suggest(data, (vic_geometry){.nx = 100, .ny = 50});
    assert_true(sized.nx == 100 && sized.ny == 50);
    assert_near(sized.cell_y, 5 * VIC_ARCSEC, 1e-15);

    vic_geometry celled = suggest(data, (vic_geometry){.cell_x = 1e-5, .cell_y = 2e-5});
    assert_true(celled.cell_x == 1e-5 && celled.cell_y == 2e-5);
    assert_true(celled.nx == 1280 && celled.ny == 640);
}

static void refuses_to_guess_without_baselines(void **state) {
    (void)state;
    VIC_AUTO_PTR(vic_visibilities) data = scattered_visibilities((scatter){4, 1, {0, 0, 0}, 0, 1});
    vic_geometry geometry;
    assert_refused(vic_suggest_geometry(data, (vic_geometry){0}, &geometry, &error), VIC_BAD_INPUT,
                   "baseline");
    assert_int_equal(suggest(data, (vic_geometry){8, 8, 1, 1}).nx, 8);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(measures_only_usable_samples_at_their_own_frequency),
        cmocka_unit_test(suggestions_are_round_quick_and_sample_the_fringes),
        cmocka_unit_test(the_field_covers_the_primary_beam_up_to_a_limit),
        cmocka_unit_test(vlbi_gets_what_its_short_baselines_see),
        cmocka_unit_test(a_tiny_array_keeps_its_corners_on_the_sky),
        cmocka_unit_test(keeps_what_was_asked_for),
        cmocka_unit_test(refuses_to_guess_without_baselines),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
