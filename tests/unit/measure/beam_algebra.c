#include "measure/beam_algebra.h"

#include "tests/support/testing.h"

/* The beam's squared FWHM along a position angle. One beam encloses another if this is never less.
 */
static double shadow(vic_beam beam, double angle) {
    return pow(beam.major * cos(angle - beam.angle), 2) +
           pow(beam.minor * sin(angle - beam.angle), 2);
}

/* The area at which a beam of this shape encloses them all. */
static double area_needed(vic_beam shape, const vic_beam *beams, size_t count) {
    double factor = 0;
    for (size_t i = 0; i < count; i++)
        for (int step = 0; step < 720; step++)
            factor = fmax(factor,
                          shadow(beams[i], step * M_PI / 720) / shadow(shape, step * M_PI / 720));
    return factor * shape.major * shape.minor;
}

static void crossed_beams_need_a_circle(void **state) {
    (void)state;
    const vic_beam beams[] = {{3e-6, 1e-6, 0.3}, {3e-6, 1e-6, 0.3 - M_PI / 2}, {2e-6, 1e-6, 1}};
    vic_beam common = vic_common_beam(beams, 3);
    assert_near(common.major, 3e-6, 1e-11);
    assert_near(common.minor, 3e-6, 1e-11);
    const vic_beam nested[] = {{2e-6, 1e-6, 0.4}, {3e-6, 2e-6, 0.3}};
    common = vic_common_beam(nested, 2);
    assert_memory_equal(&common, &nested[1], sizeof common);
}

static void no_nearby_shape_beats_the_common_beam(void **state) {
    (void)state;
    for (int seed = 0; seed < 10; seed++) {
        VIC_AUTO float *dice = random_floats(64, seed);
        vic_beam beams[5];
        for (size_t i = 0; i < 5; i++)
            beams[i] =
                (vic_beam){2e-6 * exp(fabs(0.3 * dice[i])), 2e-6 * exp(-fabs(0.5 * dice[5 + i])),
                           remainder(dice[10 + i], M_PI)};
        vic_beam common = vic_common_beam(beams, 5);
        double area = common.major * common.minor;
        assert_near(area_needed(common, beams, 5) / area, 1, 1e-4);
        for (size_t i = 16; i < 64; i += 2) {
            vic_beam other = {common.major * (1 + 0.05 * dice[i]), common.minor,
                              common.angle + 0.1 * dice[i + 1]};
            assert_above(area_needed(other, beams, 5) / area, 1 - 1e-4);
            assert_true(vic_beam_encloses(common, beams[i % 5]));
        }
    }
}

static float *source_seen_by(vic_beam beam, vic_geometry grid) {
    float *image = VIC_NEW(float, vic_pixel_count(grid));
    for (int y = 0; y < grid.ny; y++)
        for (int x = 0; x < grid.nx; x++) {
            double east = (30.3 - x) * grid.cell_x, north = (y - 25.6) * grid.cell_y;
            double along = (east * sin(beam.angle) + north * cos(beam.angle)) / beam.major;
            double across = (east * cos(beam.angle) - north * sin(beam.angle)) / beam.minor;
            image[y * grid.nx + x] = (float)pow(0.0625, along * along + across * across);
        }
    return image;
}

/* From a kernel far narrower than a pixel, through one that is a line, to a wide one. */
static void a_point_source_keeps_its_peak(void **state) {
    (void)state;
    const vic_geometry grid = {64, 48, 1e-6, 1.2e-6};
    const vic_beam from = {6e-6, 4e-6, 0.5};
    const vic_beam targets[] = {{6.05e-6, 4.1e-6, 0.5}, {9e-6, 4e-6, 0.5}, {14e-6, 8e-6, -1}};
    for (size_t i = 0; i < VIC_COUNT(targets); i++) {
        VIC_AUTO float *image = source_seen_by(from, grid);
        VIC_AUTO float *expected = source_seen_by(targets[i], grid);
        assert_true(vic_beam_encloses(targets[i], from) && !vic_beam_encloses(from, targets[i]));
        assert_ok(vic_convolve_to_beam(from, targets[i], grid, image, &error));
        assert_below(relative_error(image, expected, vic_pixel_count(grid)), 1e-3);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(crossed_beams_need_a_circle),
        cmocka_unit_test(no_nearby_shape_beats_the_common_beam),
        cmocka_unit_test(a_point_source_keeps_its_peak),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
