#include "tests/support/testing.h"

#include <stdlib.h>

#include "calibrate/noise.h"
#include "tests/support/simulated.h"

/* Weights that are wrong by this factor cannot be trusted into a right answer. */
#define WRONG 1e-4

static double scale_of(const vic_visibilities *data) {
    double scale = NAN;
    assert_ok(vic_variance_scale(data, &scale, &error));
    return scale;
}

/* As if the file had one hand, and weights `factor` times the true ones. */
static vic_visibilities *observe_one_hand(vic_simulation_settings settings, double factor) {
    vic_visibilities *data = observe(settings);
    data->hand_variance_scale = 0;
    data->weight_sum *= factor;
    for (size_t i = 0; i < data->sample_count; i++)
        data->weight[i] *= factor;
    return data;
}

static vic_simulation_settings short_vla(const char *sky, int channels) {
    vic_simulation_settings settings = simulation_of("vla", sky);
    settings.geometry.nx = 64;
    settings.duration = 2400;
    settings.channels = channels;
    return settings;
}

static void two_hands_give_the_scale_unless_the_source_is_polarised(void **state) {
    (void)state;
    VIC_AUTO_PTR(vic_visibilities) data = observe(short_vla("galaxy", 2));
    assert_near(scale_of(data), 1, 0.03);
    data->hand_variance_scale = 5;
    assert_near(scale_of(data), 1, 0.08);
}

static void one_hand_is_enough_under_a_strong_source(void **state) {
    (void)state;
    const vic_simulation_settings cases[] = {short_vla("galaxy", 1), short_vla("points", 8),
                                             short_vla("empty", 1), simulation_of("vlba", "jet")};
    for (size_t i = 0; i < VIC_COUNT(cases); i++) {
        VIC_AUTO_PTR(vic_visibilities) data = observe_one_hand(cases[i], WRONG);
        assert_near(scale_of(data) / WRONG, 1, 0.08);
    }
}

static void a_snapshot_uses_its_channels(void **state) {
    (void)state;
    vic_simulation_settings settings = short_vla("galaxy", 32);
    settings.duration = 120;
    VIC_AUTO_PTR(vic_visibilities) data = observe_one_hand(settings, WRONG);
    assert_near(scale_of(data) / WRONG, 1, 0.1);
}

static void scrambled_phases_do_not_pass_for_noise(void **state) {
    (void)state;
    vic_simulation_settings settings = short_vla("point", 1);
    settings.gain_phase = M_PI;
    settings.gain_time = 0;
    VIC_AUTO_PTR(vic_visibilities) data = observe_one_hand(settings, WRONG);
    assert_between(scale_of(data) / WRONG, 1, 2.6);
}

static void hanning_smoothing_leaves_the_image_as_noisy(void **state) {
    (void)state;
    const int channels = 24;
    VIC_AUTO_PTR(vic_visibilities) data = observe_one_hand(short_vla("empty", channels), 1);
    for (vic_complex *v = data->value; v < data->value + data->sample_count - 2; v++)
        *v = (vic_complex){(v[0].re + 2 * v[1].re + v[2].re) / 4,
                           (v[0].im + 2 * v[1].im + v[2].im) / 4};
    assert_near(scale_of(data), 1, 0.1);
    data->hand_variance_scale = 0.375;
    assert_near(scale_of(data), 1, 0.1);
}

static void a_noisy_station_counts_as_it_does_in_the_image(void **state) {
    (void)state;
    VIC_AUTO_PTR(vic_visibilities) data = observe_one_hand(short_vla("empty", 4), 1);
    for (size_t i = 0; i < data->sample_count; i++)
        if (data->rows[i / 4].antenna1 == 0)
            data->value[i] = (vic_complex){3 * data->value[i].re, 3 * data->value[i].im};
    assert_near(scale_of(data), 1 + 8 * 26 / 351.0, 0.15);
}

static void flags_do_not_bias_it(void **state) {
    (void)state;
    VIC_AUTO_PTR(vic_visibilities) data = observe_one_hand(short_vla("galaxy", 8), WRONG);
    VIC_AUTO float *chance = random_floats(data->sample_count, 1);
    for (size_t i = 0; i < data->sample_count; i++)
        if (chance[i] > 0.8) {
            data->weight[i] = 0;
            data->value[i] = (vic_complex){0};
        }
    assert_near(scale_of(data) / WRONG, 1, 0.1);
}

static void weights_are_trusted_where_signal_hides_the_noise(void **state) {
    (void)state;
    vic_simulation_settings settings = simulation_of("eht-paper", "galaxy");
    settings.geometry = (vic_geometry){128, 128, 6e-6 * VIC_ARCSEC, 6e-6 * VIC_ARCSEC};
    VIC_AUTO_PTR(vic_visibilities) data = observe_one_hand(settings, 1);
    assert_near(scale_of(data), 1, 0.3);
}

static void degenerate_data_give_a_usable_scale(void **state) {
    (void)state;
    const char *skies[] = {"empty", "point", "ring"};
    for (size_t i = 0; i < VIC_COUNT(skies); i++) {
        vic_simulation_settings settings = short_vla(skies[i], 1);
        settings.noise = 0;
        VIC_AUTO_PTR(vic_visibilities) data = observe(settings);
        assert_between(scale_of(data), 1e-9, 1);
        data->row_count = data->sample_count = data->usable_count = 1;
        assert_between(scale_of(data), 1e-9, 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_hands_give_the_scale_unless_the_source_is_polarised),
        cmocka_unit_test(one_hand_is_enough_under_a_strong_source),
        cmocka_unit_test(a_snapshot_uses_its_channels),
        cmocka_unit_test(scrambled_phases_do_not_pass_for_noise),
        cmocka_unit_test(hanning_smoothing_leaves_the_image_as_noisy),
        cmocka_unit_test(a_noisy_station_counts_as_it_does_in_the_image),
        cmocka_unit_test(flags_do_not_bias_it),
        cmocka_unit_test(weights_are_trusted_where_signal_hides_the_noise),
        cmocka_unit_test(degenerate_data_give_a_usable_scale),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
