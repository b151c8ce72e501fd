#include "tests/support/testing.h"

#include <complex.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/statistics.h"
#include "simulate/gains.h"
#include "simulate/sky.h"
#include "tests/support/simulated.h"

static vic_status try_simulating(vic_simulation_settings settings, vic_error *error) {
    VIC_AUTO_PTR(vic_simulation) simulation = NULL;
    return vic_simulate(&settings, &simulation, error);
}

static void visibilities_match_a_direct_sum(void **state) {
    (void)state;
    vic_simulation_settings settings = simulation_of("vla-d", NULL);
    vic_geometry g = settings.geometry = (vic_geometry){12, 8, 2e-3, 3e-3};
    VIC_AUTO float *sky = random_floats(vic_pixel_count(g), 1);
    settings.sky_image = sky;
    settings.noise = 0;
    settings.channels = 2;
    settings.frequency = 150e6;
    settings.integration = 7200;
    VIC_AUTO_PTR(vic_visibilities) data = observe(settings);
    assert_int_equal(data->sample_count, 351 * 2 * 2);
    for (size_t k = 0; k < data->sample_count; k++) {
        const double *uvw = data->rows[k / 2].uvw;
        double complex sum = 0;
        for (int y = -g.ny / 2, pixel = 0; y < g.ny / 2; y++)
            for (int x = -g.nx / 2; x < g.nx / 2; x++) {
                double l = -x * g.cell_x, m = y * g.cell_y;
                double delay = uvw[0] * l + uvw[1] * m + uvw[2] * (sqrt(1 - l * l - m * m) - 1);
                sum += sky[pixel++] * cexp(2 * M_PI * I * delay * data->bands->per_metre[k % 2]);
            }
        assert_below(cabs(sum - (data->value[k].re + I * data->value[k].im)), 2e-4);
    }
}

/* The expected values are pyuvdata 3's, which also knows UT1 and the pole's wander. */
static void baselines_point_where_pyuvdata_puts_them(void **state) {
    (void)state;
    vic_simulation_settings settings = simulation_of("vla-a", "point");
    settings.start = 60087 * VIC_DAY;
    settings.duration = 120;
    VIC_AUTO_PTR(vic_visibilities) data = observe(settings);
    const vic_row *row = &data->rows[25];
    const double expected[] = {7039.51, 17818.68, 785.76};
    assert_int_equal(row->antenna1, 0);
    assert_int_equal(row->antenna2, 26);
    for (int axis = 0; axis < 3; axis++)
        assert_near(row->uvw[axis], expected[axis], 0.1);
}

static void the_papers_array_gives_the_papers_coverage(void **state) {
    (void)state;
    VIC_AUTO_PTR(vic_visibilities) data = NULL;
    const char *path = shared_path("coverage/eht_galaxy10_uv.txt");
    data = observe(simulation_of("eht-paper", NULL));
    assert_int_equal(data->row_count, 830);
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    for (char line[128], *rest; fgets(line, sizeof line, file);) {
        double u = strtod(line, &rest), v = strtod(rest, NULL), nearest = INFINITY;
        for (size_t i = 0; i < 2 * data->row_count && *line != '#'; i++) {
            const double *uvw = data->rows[i / 2].uvw;
            double scale = (i % 2 ? -1 : 1) * data->bands->per_metre[0];
            nearest = fmin(nearest, hypot(uvw[0] * scale - u, uvw[1] * scale - v));
        }
        if (*line != '#')
            assert_below(nearest, 5e5);
    }
    fclose(file);
}

static void noise_follows_the_radiometer_equation(void **state) {
    (void)state;
    vic_simulation_settings settings = simulation_of("vlba", "empty");
    settings.sefd = 1000;
    VIC_AUTO_PTR(vic_visibilities) data = observe(settings);
    double sigma = 1000 / sqrt(2 * 2 * 64e6 * 60);
    assert_near(vic_rms((float *)data->value, 2 * data->sample_count) / sigma, 1, 0.01);
    assert_near(data->weight[0] * sigma * sigma, 1, 1e-6);
    assert_near(data->hand_variance_scale, 1, 0.02);
}

static void a_stated_image_noise_is_met(void **state) {
    (void)state;
    vic_simulation_settings settings = simulation_of("eht2017", "empty");
    settings.noise = 3e-3;
    VIC_AUTO_PTR(vic_visibilities) data = observe(settings);
    assert_near(1 / sqrt(data->weight_sum), 3e-3, 1e-8);
    assert_near(data->hand_variance_scale, 1, 0.15);
}

static void gains_have_the_stated_spread_and_memory(void **state) {
    (void)state;
    vic_simulation_settings s = {
        .integration = 10, .gain_amplitude = 0.1, .gain_phase = 0.3, .gain_time = 100};
    const int count = 20000;
    double amplitude = 0, phase = 0, soon = 0, late = 0;
    for (int i = 0; i < count; i++) {
        double time = 5 + 37.0 * i;
        double complex gain = vic_station_gain(&s, i % 7, time);
        amplitude += pow(log(cabs(gain)), 2) / count;
        phase += pow(carg(gain), 2) / count;
        soon += carg(gain) * carg(vic_station_gain(&s, i % 7, time + 10)) / count;
        late += carg(gain) * carg(vic_station_gain(&s, i % 7, time + 200)) / count;
    }
    assert_near(sqrt(amplitude), 0.1, 0.003);
    assert_near(sqrt(phase), 0.3, 0.01);
    assert_above(soon / phase, 0.95);
    assert_near(late / phase, 0, 0.03);
}

static void gain_errors_keep_closure_phases(void **state) {
    (void)state;
    vic_simulation_settings settings = simulation_of("vla", "point");
    settings.duration = 120;
    settings.channels = 1;
    settings.noise = 0;
    settings.gain_phase = M_PI;
    VIC_AUTO_PTR(vic_visibilities) data = observe(settings);
    const float complex *value = (float complex *)data->value;
    assert_near(cargf(value[0] * value[26] * conjf(value[1])), 0, 1e-5);
    assert_above(vic_robust_sigma((float *)data->value, 2 * data->sample_count), 0.5);
}

static void only_the_seed_changes_the_result(void **state) {
    (void)state;
    vic_simulation_settings settings = simulation_of("eht2017", "jet");
    settings.gain_phase = 0.1;
    omp_set_num_threads(1);
    VIC_AUTO_PTR(vic_visibilities) one = observe(settings);
    omp_set_num_threads(3);
    VIC_AUTO_PTR(vic_visibilities) three = observe(settings);
    omp_set_num_threads(1);
    settings.seed++;
    VIC_AUTO_PTR(vic_visibilities) other = observe(settings);
    assert_memory_equal(one->value, three->value, one->sample_count * sizeof *one->value);
    assert_memory_not_equal(one->value, other->value, sizeof *one->value);
}

static void batches_join_without_a_seam(void **state) {
    (void)state;
    vic_simulation_settings settings = simulation_of("meerkat", "point");
    settings.geometry.nx = 2;
    settings.channels = 1;
    settings.integration = 50;
    settings.noise = 0;
    VIC_AUTO_PTR(vic_visibilities) data = observe(settings);
    assert_int_equal(data->usable_count, 288 * 2016);
    for (size_t i = 2016; i < data->row_count; i += 97) {
        assert_int_equal(data->rows[i].antenna2, data->rows[i % 2016].antenna2);
        assert_near(data->rows[i].time - data->rows[i - 2016].time, 50, 1e-5);
        assert_near(data->value[i].re, 1, 1e-4);
    }
}

static void every_named_array_has_working_defaults(void **state) {
    (void)state;
    char names[] = VIC_ARRAY_NAMES;
    for (char *name = strtok(names, ", "); name; name = strtok(NULL, ", ")) {
        vic_simulation_settings settings = simulation_of(name, "ring");
        settings.flux = 2;
        VIC_AUTO_PTR(vic_simulation) simulation = NULL;
        assert_ok(vic_simulate(&settings, &simulation, &error));
        const vic_simulation_settings *used = &simulation->settings;
        assert_between(simulation->source.observation.row_count * used->channels, 800, 1e6);
        assert_near(vic_sum(used->sky_image, vic_pixel_count(used->geometry)), 2, 1e-5);
        assert_between(used->noise, 1e-7, 1e-2);
    }
    assert_ok(try_simulating(simulation_of(source_path("share/arrays/vla-c.txt"), NULL), &error));
}

static void every_sky_is_positive_and_whole_at_any_size(void **state) {
    (void)state;
    const vic_geometry geometries[] = {{2, 2, 1, 1}, {64, 40, 1e-9, 2e-9}, {96, 96, 1, 1}};
    char names[] = VIC_SKY_NAMES;
    for (char *name = strtok(names, ", "); name; name = strtok(NULL, ", "))
        for (size_t i = 0; i < VIC_COUNT(geometries); i++) {
            size_t pixels = vic_pixel_count(geometries[i]);
            VIC_AUTO float *sky = VIC_NEW(float, pixels);
            assert_ok(vic_draw_sky(name, geometries[i], i, sky, &error));
            assert_near(vic_sum(sky, pixels), strcmp(name, "empty") != 0, 1e-5);
            assert_above(vic_quantile(sky, pixels, 0), 0);
        }
}

#define assert_change_refused(change, status, words)              \
    do {                                                          \
        vic_simulation_settings s = simulation_of("vla", NULL);   \
        (change);                                                 \
        assert_refused(try_simulating(s, &error), status, words); \
    } while (0)

static void impossible_settings_are_refused(void **state) {
    (void)state;
    const float blank[4] = {NAN};
    assert_change_refused(s.array = "vlaa", VIC_BAD_PARAMETER, "neither a file nor one of eht2017");
    assert_change_refused(s.sky_name = "moon", VIC_BAD_PARAMETER, "not one of point");
    assert_change_refused(s.dec = -80 * VIC_DEGREE, VIC_BAD_PARAMETER, "never rises");
    assert_change_refused(s.dec = 2, VIC_BAD_PARAMETER, "declination");
    assert_change_refused(s.frequency = INFINITY, VIC_BAD_PARAMETER, "frequency");
    assert_change_refused(s.bandwidth = 4e9, VIC_BAD_PARAMETER, "below 0 Hz");
    assert_change_refused(s.start = 0, VIC_BAD_PARAMETER, "1960");
    assert_change_refused(s.noise = s.sefd = 1, VIC_BAD_PARAMETER, "not both");
    assert_change_refused(s.gain_time = 1, VIC_BAD_PARAMETER, "coherence time");
    assert_change_refused((s.duration = 1, s.integration = 2), VIC_BAD_PARAMETER, "longer");
    assert_change_refused((s.sky_name = "empty", s.flux = 1), VIC_BAD_PARAMETER, "sums to 0");
    assert_change_refused(s.geometry.nx = 99998, VIC_BAD_PARAMETER, "must be even, from 2");
    assert_change_refused((s.sky_image = blank, s.geometry = (vic_geometry){2, 2, 1e-6, 1e-6}),
                          VIC_BAD_INPUT, "not finite");
    assert_change_refused(s.channels = 60000, VIC_TOO_LARGE, "200 million");
    assert_change_refused(s.integration = 0.01, VIC_TOO_LARGE, "integrations");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(visibilities_match_a_direct_sum),
        cmocka_unit_test(baselines_point_where_pyuvdata_puts_them),
        cmocka_unit_test(the_papers_array_gives_the_papers_coverage),
        cmocka_unit_test(noise_follows_the_radiometer_equation),
        cmocka_unit_test(a_stated_image_noise_is_met),
        cmocka_unit_test(gains_have_the_stated_spread_and_memory),
        cmocka_unit_test(gain_errors_keep_closure_phases),
        cmocka_unit_test(only_the_seed_changes_the_result),
        cmocka_unit_test(batches_join_without_a_seam),
        cmocka_unit_test(every_named_array_has_working_defaults),
        cmocka_unit_test(every_sky_is_positive_and_whole_at_any_size),
        cmocka_unit_test(impossible_settings_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
