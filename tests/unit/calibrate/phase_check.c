#include "tests/support/testing.h"

#include <complex.h>
#include <string.h>

#include "base/random.h"
#include "calibrate/noise.h"
#include "calibrate/phase_check.h"
#include "fits_io/uvfits.h"
#include "tests/support/simulated.h"
#include "visibility/load.h"

static vic_status check(const vic_visibilities *data, vic_error *error) {
    double scale;
    VIC_TRY(vic_variance_scale(data, &scale, error));
    return vic_check_phases(data, scale, error);
}

static vic_status check_simulated(vic_simulation_settings settings, vic_error *error) {
    VIC_AUTO_PTR(vic_visibilities) data = observe(settings);
    return check(data, error);
}

static vic_simulation_settings small(const char *array, const char *sky) {
    vic_simulation_settings settings = simulation_of(array, sky);
    settings.geometry.nx = 48;
    settings.channels = 1;
    if (strncmp(array, "vla", 3) == 0)
        settings.duration = 3600;
    return settings;
}

static const char *const arrays[] = {"eht2017", "vlba", "vla"};

static void phases_scrambled_each_integration_are_refused(void **state) {
    (void)state;
    for (size_t i = 0; i < VIC_COUNT(arrays); i++) {
        vic_simulation_settings settings = small(arrays[i], NULL);
        settings.gain_phase = M_PI;
        settings.gain_time = 0;
        VIC_AUTO_PTR(vic_visibilities) data = observe(settings);
        assert_refused(check(data, &error), VIC_UNCALIBRATED, "closure phases hold steady");
        data->hand_variance_scale = 0;
        assert_refused(check(data, &error), VIC_UNCALIBRATED, "--selfcal vlbi");
    }
}

static void drifting_phases_are_refused(void **state) {
    (void)state;
    for (size_t i = 0; i < VIC_COUNT(arrays); i++) {
        vic_simulation_settings settings = small(arrays[i], NULL);
        settings.gain_phase = M_PI;
        assert_refused(check_simulated(settings, &error), VIC_UNCALIBRATED, "not calibrated");
    }
}

/* Turns each station by a phase that is drawn anew every `scan` seconds. */
static void scramble_scans(vic_visibilities *data, double scan) {
    for (size_t i = 0; i < data->row_count; i++) {
        const vic_row *row = &data->rows[i];
        vic_random_key key = {.step = (uint32_t)((row->time - data->rows[0].time + 1) / scan)};
        double turns =
            vic_random_uniform(key, row->antenna1) - vic_random_uniform(key, row->antenna2);
        ((float complex *)data->value)[row->first] *= cexp(2 * M_PI * I * turns);
    }
}

static void phases_scrambled_each_scan_are_refused(void **state) {
    (void)state;
    for (size_t i = 0; i < VIC_COUNT(arrays); i++) {
        VIC_AUTO_PTR(vic_visibilities) data = observe(small(arrays[i], NULL));
        scramble_scans(data, 600);
        assert_refused(check(data, &error), VIC_UNCALIBRATED, "closure phases hold steady");
    }
}

static void constant_phases_show_on_a_compact_source_or_at_twin_stations(void **state) {
    (void)state;
    VIC_AUTO_PTR(vic_visibilities) point = observe(small("vla", "point"));
    scramble_scans(point, 1e9);
    assert_refused(check(point, &error), VIC_UNCALIBRATED, "those of a point source");

    VIC_AUTO_PTR(vic_visibilities) ring = observe(small("eht2017", "crescent"));
    const int apex = 1;
    for (size_t i = 0; i < ring->row_count; i++)
        if (ring->rows[i].antenna1 == apex || ring->rows[i].antenna2 == apex)
            ((float complex *)ring->value)[i] *= -1;
    assert_refused(check(ring, &error), VIC_UNCALIBRATED, "neighbouring stations");
}

static double log_uniform(vic_random_key key, int draw, double low, double high) {
    return low * pow(high / low, vic_random_uniform(key, draw));
}

static void no_sky_is_refused(void **state) {
    (void)state;
    const char *skies[] = {"point", "double", "crescent", "jet", "galaxy", "points", "empty"};
    for (uint32_t trial = 0; trial < 42; trial++) {
        vic_random_key key = {.step = trial};
        vic_simulation_settings s = small(arrays[trial % 3], skies[trial % VIC_COUNT(skies)]);
        const double beam[] = {1e-10, 2.5e-9, 2e-5};
        s.seed = trial;
        s.integration = log_uniform(key, 0, 120, 2000);
        s.noise = log_uniform(key, 1, 1e-5, 3e-2);
        s.geometry.cell_x = beam[trial % 3] * log_uniform(key, 2, 0.02, 5);
        s.gain_amplitude = 0.1;
        s.gain_phase = trial % 2 * 20 * VIC_DEGREE;
        s.gain_time = log_uniform(key, 3, 10, 1e5);
        VIC_AUTO_PTR(vic_visibilities) data = observe(s);
        double offset = beam[trial % 3] * log_uniform(key, 4, 0.1, 1000);
        move_sky(data, offset * sin(trial), offset * cos(trial));
        assert_ok(check(data, &error));
    }
}

static void a_source_half_way_to_the_horizon_is_not_refused(void **state) {
    (void)state;
    vic_simulation_settings settings = small("vla-d", "point");
    settings.frequency = 150e6;
    settings.duration = 1800;
    settings.integration = 600;
    VIC_AUTO_PTR(vic_visibilities) data = observe(settings);
    move_sky(data, 0.5, -0.45);
    assert_ok(check(data, &error));
}

static void too_few_baselines_give_no_verdict(void **state) {
    (void)state;
    vic_simulation_settings settings = small("vla", "point");
    settings.gain_phase = M_PI;
    VIC_AUTO_PTR(vic_visibilities) data = observe(settings);
    for (size_t i = 0; i < data->row_count; i++)
        if (data->rows[i].antenna2 != 1) {
            data->weight[i] = 0;
            data->value[i] = (vic_complex){0};
        }
    assert_ok(check(data, &error));
}

static vic_status check_file(const char *name, const char *uvrange, vic_error *error) {
    const char *path = shared_path(name);
    VIC_AUTO_PTR(vic_source) source = NULL;
    VIC_AUTO_PTR(vic_visibilities) data = NULL;
    VIC_TRY(vic_uvfits_open(path, &source, error));
    VIC_TRY(vic_load_visibilities(&source, 1, &(vic_selection){.uvrange = uvrange}, NULL, &data,
                                  error));
    return check(data, error);
}

static void real_files_get_their_verdicts(void **state) {
    (void)state;
    const char *raw[] = {"visibilities/files/eht_m87_hops.uvfits",
                         "m87/SR1_M87_2017_101_hi_hops_netcal_StokesI.uvfits",
                         "m87/SR1_M87_2017_101_lo_hops_netcal_StokesI.uvfits"};
    for (size_t i = 0; i < VIC_COUNT(raw); i++) {
        assert_refused(check_file(raw[i], NULL, &error), VIC_UNCALIBRATED, "not calibrated");
        assert_refused(check_file(raw[i], ">100Mlambda", &error), VIC_UNCALIBRATED, "--niter 0");
    }
    assert_ok(check_file("visibilities/files/vlba_m87_mojave.uvfits", NULL, &error));
    assert_ok(check_file("visibilities/files/vla_3c161_aips1989.uvfits", NULL, &error));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(phases_scrambled_each_integration_are_refused),
        cmocka_unit_test(drifting_phases_are_refused),
        cmocka_unit_test(phases_scrambled_each_scan_are_refused),
        cmocka_unit_test(constant_phases_show_on_a_compact_source_or_at_twin_stations),
        cmocka_unit_test(no_sky_is_refused),
        cmocka_unit_test(a_source_half_way_to_the_horizon_is_not_refused),
        cmocka_unit_test(too_few_baselines_give_no_verdict),
        cmocka_unit_test(real_files_get_their_verdicts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
