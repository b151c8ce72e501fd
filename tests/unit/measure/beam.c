#include "tests/support/testing.h"

#include <omp.h>

#include "base/random.h"
#include "base/statistics.h"
#include "measure/beam.h"
#include "measure/gridder/gridder.h"
#include "tests/support/direct_sum.h"

/* Built from each pixel's distance and position angle, with east to the left. */
static float *gaussian(vic_beam beam, vic_geometry geometry, int centre_x, int centre_y) {
    float *image = VIC_NEW(float, vic_pixel_count(geometry));
    for (int y = 0; y < geometry.ny; y++)
        for (int x = 0; x < geometry.nx; x++) {
            double left = (centre_x - x) * geometry.cell_x, up = (y - centre_y) * geometry.cell_y;
            double turn = atan2(left, up) - beam.angle;
            double widths = hypot(left, up) * hypot(cos(turn) / beam.major, sin(turn) / beam.minor);
            image[y * geometry.nx + x] = (float)pow(0.5, 4 * widths * widths);
        }
    return image;
}

static void assert_same_beam(vic_beam beam, vic_beam expected, double tolerance) {
    assert_near(beam.major, expected.major, tolerance * expected.major);
    assert_near(beam.minor, expected.minor, tolerance * expected.minor);
    assert_near(remainder(beam.angle - expected.angle, M_PI), 0, tolerance);
    assert_between(beam.angle, -M_PI_2, M_PI_2);
}

static void recovers_gaussians_of_any_shape_and_size(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 40; seed++) {
        vic_random_key key = {.seed = seed};
        double cell = seed % 2 ? 1e-11 : 1e-3;
        vic_geometry geometry = {96, 128, cell, cell * (0.6 + 0.4 * vic_random_uniform(key, 0))};
        double minor = 3 * cell * pow(8, vic_random_uniform(key, 1));
        vic_beam truth = {minor * pow(70 * cell / minor, 0.2 + 0.8 * vic_random_uniform(key, 2)),
                          minor, M_PI * (vic_random_uniform(key, 3) - 0.5)};
        VIC_AUTO float *psf = gaussian(truth, geometry, 48, 64);
        assert_same_beam(vic_fit_beam(psf, geometry), truth, 5e-3);
    }
}

static vic_beam beam_of(const vic_visibilities *data, vic_geometry geometry) {
    VIC_AUTO_PTR(vic_gridder) gridder = NULL;
    VIC_AUTO float *psf = VIC_NEW(float, vic_pixel_count(geometry));
    assert_ok(vic_gridder_create(data, geometry, 1e-5, VIC_W_IGNORED, &gridder, &error));
    assert_ok(vic_grid(gridder, data->weight, NULL, psf, &error));
    for (size_t pixel = 0; pixel < vic_pixel_count(geometry); pixel++)
        psf[pixel] = (float)(psf[pixel] / data->weight_sum);
    return vic_fit_beam(psf, geometry);
}

/* Baselines up to 1,000 wavelengths towards position angle 120 degrees, and `across` at 30. */
static vic_visibilities *slanted_array(double across) {
    vic_visibilities *data = scattered_visibilities((scatter){400, 2, {1000, across, 0}, 0, 1});
    for (vic_row *row = data->rows; row < data->rows + data->row_count; row++) {
        double a = row->uvw[0], b = row->uvw[1];
        row->uvw[0] = a * sin(120 * VIC_DEGREE) + b * sin(30 * VIC_DEGREE);
        row->uvw[1] = a * cos(120 * VIC_DEGREE) + b * cos(30 * VIC_DEGREE);
    }
    return data;
}

static void the_beam_lies_across_the_baselines_whatever_the_cell(void **state) {
    (void)state;
    VIC_AUTO_PTR(vic_visibilities) data = slanted_array(250);
    vic_beam usual = beam_of(data, (vic_geometry){256, 256, 2.5e-4, 2.5e-4});
    assert_near(usual.angle, 30 * VIC_DEGREE, 2 * VIC_DEGREE);
    /* A filled aperture's sinc is 0.6 / its half length wide; the channels shorten it by 0.85. */
    assert_near(usual.minor, 0.6 / 850, 0.05 * usual.minor);
    assert_near(usual.major, 4 * usual.minor, 0.05 * usual.major);
    static const double cells[] = {4.5e-4, 1e-4, 3e-5, 1.5e-5};
    for (size_t i = 0; i < VIC_COUNT(cells); i++)
        assert_same_beam(beam_of(data, (vic_geometry){256, 256, cells[i], cells[i]}), usual, 0.005);
    assert_same_beam(beam_of(data, (vic_geometry){128, 256, 4e-4, 1e-4}), usual, 0.005);
}

static void a_plateau_does_not_widen_the_beam(void **state) {
    (void)state;
    vic_geometry geometry = {128, 128, 2.5e-4, 2.5e-4};
    VIC_AUTO_PTR(vic_visibilities) data = slanted_array(500);
    data->rows[0].uvw[0] = data->rows[0].uvw[1] = 0.1;
    vic_beam without = beam_of(data, geometry);
    for (int step = 0; step < 3; step++) {
        data->weight[0] = (float)(500 * pow(5, step));
        recount_weights(data);
        assert_same_beam(beam_of(data, geometry), without, 0.02);
    }
}

static void an_unresolved_axis_is_as_long_as_the_grid(void **state) {
    (void)state;
    vic_geometry geometry = {64, 64, 2.5e-4, 2.5e-4};
    VIC_AUTO_PTR(vic_visibilities) data = scattered_visibilities((scatter){1, 1, {0, 0, 0}, 0, 1});
    vic_beam flat = beam_of(data, geometry);
    assert_near(flat.minor, 64 * 2.5e-4, 1e-9);

    data->bands[0].per_metre[0] = 1;
    data->rows[0].uvw[0] = data->rows[0].uvw[1] = 1000 * M_SQRT1_2;
    /* A cosine is a third of its period wide. */
    vic_beam fringe = {64 * 2.5e-4, 1 / 3000.0, -45 * VIC_DEGREE};
    assert_same_beam(beam_of(data, geometry), fringe, 0.04);
}

static void any_image_gives_a_beam(void **state) {
    (void)state;
    for (int side = 2; side <= 20; side += 2) {
        vic_geometry geometry = {side, 22 - side, 1e-6, 1e-6};
        VIC_AUTO float *psf = random_floats(vic_pixel_count(geometry), side);
        psf[geometry.ny / 2 * geometry.nx + geometry.nx / 2] = 1;
        vic_beam beam = vic_fit_beam(psf, geometry);
        assert_between(beam.minor, 0.99e-6, beam.major);
        assert_below(beam.major, 20.01e-6);
        assert_between(beam.angle, -M_PI_2, M_PI_2);
    }
}

static void check_point_source(vic_beam beam, vic_geometry geometry, int x, int y) {
    size_t count = vic_pixel_count(geometry);
    VIC_AUTO float *image = VIC_NEW_ZEROED(float, count);
    VIC_AUTO float *expected = gaussian(beam, geometry, x, y);
    image[y * geometry.nx + x] = 1;
    assert_ok(vic_convolve_with_beam(beam, geometry, image, image, &error));
    assert_below(relative_error(image, expected, count), 1e-6);
}

static void a_point_source_becomes_the_beam(void **state) {
    (void)state;
    vic_geometry geometry = {60, 44, 1e-6, 1.5e-6};
    vic_beam beam = {9e-6, 4e-6, 0.7};
    check_point_source(beam, geometry, 20, 30);
    check_point_source(beam, geometry, 0, 43);
    check_point_source((vic_beam){1e-3, 3e-6, -1.2}, geometry, 59, 0);

    VIC_AUTO float *image = gaussian(beam, geometry, 30, 22);
    assert_near(vic_beam_area(beam, geometry), vic_sum(image, vic_pixel_count(geometry)), 1e-4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(recovers_gaussians_of_any_shape_and_size),
        cmocka_unit_test(the_beam_lies_across_the_baselines_whatever_the_cell),
        cmocka_unit_test(a_plateau_does_not_widen_the_beam),
        cmocka_unit_test(an_unresolved_axis_is_as_long_as_the_grid),
        cmocka_unit_test(any_image_gives_a_beam),
        cmocka_unit_test(a_point_source_becomes_the_beam),
    };
    /* Tiny parallel regions crawl on a busy machine. */
    omp_set_num_threads(1);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
