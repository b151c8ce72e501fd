/* The default deconvolver on faulty data and hard skies. The points are made by direct sums, and
   lie between the pixels. */
#include "tests/support/testing.h"

#include "base/random.h"
#include "base/statistics.h"
#include "diffusion/vicddpm.h"
#include "repair/repair.h"
#include "tests/support/simulated.h"

#define NOISE 1e-5
#define CELL (1.2 * VIC_ARCSEC)

enum {
    SIDE = 64,
    PIXELS = SIDE * SIDE,
};

typedef struct {
    double x, y; /* in CELL, from the centre */
    double flux;
} point;

static const point points[] = {{-14.3, 9.6, 0.02}, {11.5, 17.2, 2e-3}, {6.4, -19.7, 2e-4}};

static void add_point(vic_visibilities *data, point p) {
    double l = -p.x * CELL, m = p.y * CELL, n = sqrt(1 - l * l - m * m);
    for (const vic_row *row = data->rows; row < data->rows + data->row_count; row++) {
        double phase = 2 * M_PI * data->bands[row->band].per_metre[0] *
                       (row->uvw[0] * l + row->uvw[1] * m + row->uvw[2] * (n - 1));
        data->value[row->first].re += (float)(p.flux * cos(phase));
        data->value[row->first].im += (float)(p.flux * sin(phase));
    }
}

static vic_visibilities *observe_points(void) {
    vic_simulation_settings simulation = simulation_of("vla-b", "empty");
    simulation.frequency = 1.5e9;
    simulation.channels = 1;
    simulation.duration = 6 * 3600;
    simulation.integration = 600;
    simulation.noise = NOISE;
    vic_visibilities *data = observe(simulation);
    for (size_t k = 0; k < VIC_COUNT(points); k++)
        add_point(data, points[k]);
    return data;
}

static vic_images *image(const vic_visibilities *visibilities, double cell, bool repairs) {
    VIC_AUTO_PTR(vic_net_weights) network = NULL;
    VIC_AUTO_PTR(vic_dataset) data = NULL;
    assert_ok(vic_net_weights_open(NULL, &network, &error));
    assert_ok(vic_dataset_of(visibilities, &data, &error));
    vic_vicddpm_settings vicddpm = {network, .steps = VIC_DEFAULT_MEAN_STEPS};
    vic_imager_settings settings = {.geometry = {SIDE, SIDE, cell, cell},
                                    .accuracy = 1e-4,
                                    .allows_repairs = repairs,
                                    .deconvolver = vic_vicddpm_deconvolver(&vicddpm)};
    vic_images *images = NULL;
    assert_ok(vic_make_repaired_images(data, &settings, NULL, &images, &error));
    return images;
}

static double flux_about(const vic_images *images, point p) {
    double scale = CELL / images->geometry.cell_x, flux = 0;
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++)
            if (hypot(x - SIDE / 2.0 - p.x * scale, y - SIDE / 2.0 - p.y * scale) < 4)
                flux += images->model[y * SIDE + x];
    return flux;
}

static void assert_reaches_the_noise(const vic_images *images, const char *repair) {
    assert_true(repair ? vic_find_figure(&images->findings, repair) != NULL
                       : images->findings.figure_count == 0);
    assert_below(images->residual_rms, 1.2 * images->thermal_noise);
    assert_below(images->thermal_noise, 2 * NOISE);
    for (size_t k = 0; k < VIC_COUNT(points); k++)
        assert_near(flux_about(images, points[k]), points[k].flux,
                    5 * images->thermal_noise + 0.01 * points[k].flux);
}

static void leaves_sound_data_as_they_are(void **state) {
    (void)state;
    VIC_AUTO_PTR(vic_visibilities) data = observe_points();
    VIC_AUTO_PTR(vic_images) with = image(data, CELL, true);
    VIC_AUTO_PTR(vic_images) without = image(data, CELL, false);
    assert_reaches_the_noise(with, NULL);
    assert_memory_equal(with->image, without->image, PIXELS * sizeof(float));
}

static void leaves_out_interference(void **state) {
    (void)state;
    VIC_AUTO_PTR(vic_visibilities) data = observe_points();
    for (uint64_t k = 0; k < 30; k++) {
        vic_random_key key = {7, 0, 0};
        size_t sample = (size_t)(vic_random_uniform(key, k) * (double)data->sample_count);
        data->value[sample] = vic_random_normal(key, k);
    }
    VIC_AUTO_PTR(vic_images) spoiled = image(data, CELL, false);
    assert_above(spoiled->outcome.noise, 10 * NOISE);
    VIC_AUTO_PTR(vic_images) repaired = image(data, CELL, true);
    assert_reaches_the_noise(repaired, "repairs_of_interference");
    assert_near(repaired->weight_sums[0] / data->weight_sum, 1, 0.02);
}

static void subtracts_a_source_outside_the_image(void **state) {
    (void)state;
    VIC_AUTO_PTR(vic_visibilities) data = observe_points();
    add_point(data, (point){-31.4, 70.3, 0.1});
    VIC_AUTO_PTR(vic_images) repaired = image(data, CELL, true);
    assert_reaches_the_noise(repaired, "repairs_of_outside_sources");
    assert_near(repaired->flux, 0.0222, 3e-4);
}

static void leaves_out_baselines_that_the_cells_cannot_hold(void **state) {
    (void)state;
    VIC_AUTO_PTR(vic_visibilities) data = observe_points();
    VIC_AUTO_PTR(vic_images) repaired = image(data, 3 * CELL, true);
    assert_reaches_the_noise(repaired, "repairs_of_coarse_cells");
    assert_above(repaired->beam.minor, 1.5 * 3 * CELL);
}

static void keeps_long_baselines_when_the_fault_is_in_the_gains(void **state) {
    (void)state;
    vic_simulation_settings simulation = simulation_of("vla-b", "disc");
    simulation.frequency = 1.5e9;
    simulation.channels = 1;
    simulation.integration = 600;
    simulation.geometry = (vic_geometry){SIDE, SIDE, 3 * CELL, 3 * CELL};
    simulation.noise = NOISE;
    simulation.gain_amplitude = 0.05;
    simulation.gain_time = 3600;
    VIC_AUTO_PTR(vic_visibilities) data = observe(simulation);
    VIC_AUTO_PTR(vic_images) images = image(data, 3 * CELL, true);
    assert_above(images->outcome.noise, 2 * NOISE);
    assert_null(vic_find_figure(&images->findings, "repairs_of_coarse_cells"));
}

static void keeps_the_weights_that_are_only_wrong(void **state) {
    (void)state;
    VIC_AUTO_PTR(vic_visibilities) data = observe_points();
    data->weight_sum = data->hand_variance_scale = 0;
    for (const vic_row *row = data->rows; row < data->rows + data->row_count; row++) {
        data->weight[row->first] *= row->antenna1 == 3 && row->antenna2 % 4 == 0 ? 300 : 1;
        data->weight_sum += data->weight[row->first];
    }
    VIC_AUTO_PTR(vic_images) images = image(data, CELL, true);
    assert_null(vic_find_figure(&images->findings, "repairs_of_interference"));
}

static void finds_faint_points_beside_a_million_times_the_noise(void **state) {
    (void)state;
    VIC_AUTO_PTR(vic_visibilities) data = observe_points();
    add_point(data, (point){-15.3, -12.6, 1e6 * NOISE});
    VIC_AUTO_PTR(vic_images) images = image(data, CELL, true);
    assert_near(flux_about(images, points[2]), points[2].flux, 5 * NOISE);
    assert_below(images->residual_rms, 1.3 * NOISE); /* the polish ends within 25% */
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(leaves_sound_data_as_they_are),
        cmocka_unit_test(leaves_out_interference),
        cmocka_unit_test(subtracts_a_source_outside_the_image),
        cmocka_unit_test(leaves_out_baselines_that_the_cells_cannot_hold),
        cmocka_unit_test(keeps_long_baselines_when_the_fault_is_in_the_gains),
        cmocka_unit_test(keeps_the_weights_that_are_only_wrong),
        cmocka_unit_test(finds_faint_points_beside_a_million_times_the_noise),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
