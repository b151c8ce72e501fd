/* The default deconvolver, from simulated visibilities to images, against the true sky. */
#include "tests/support/testing.h"

#include <omp.h>
#include <stdlib.h>

#include "base/statistics.h"
#include "diffusion/vicddpm.h"
#include "imager/imager.h"
#include "tests/support/simulated.h"

#define NOISE 1e-4

typedef struct {
    vic_simulation_settings simulation;
    vic_imager_settings imager;
    vic_vicddpm_settings vicddpm;
    bool negates;
} trial;

static trial trial_of(const char *sky, int nx, int ny) {
    trial t = {.simulation = simulation_of("vla-b", sky)};
    t.simulation.geometry = (vic_geometry){nx, ny, 1.2 * VIC_ARCSEC, 1.2 * VIC_ARCSEC};
    t.simulation.frequency = 1.5e9;
    t.simulation.channels = 1;
    t.simulation.duration = 6 * 3600;
    t.simulation.integration = 600;
    t.simulation.noise = NOISE;
    t.imager = (vic_imager_settings){.geometry = t.simulation.geometry, .accuracy = 1e-4};
    t.vicddpm.steps = VIC_DEFAULT_MEAN_STEPS;
    return t;
}

static vic_images *image(trial t) {
    VIC_AUTO_PTR(vic_net_weights) network = NULL;
    assert_ok(vic_net_weights_open(NULL, &network, &error));
    t.vicddpm.network = network;
    VIC_AUTO_PTR(vic_visibilities) visibilities = observe(t.simulation);
    if (t.negates)
        vic_multiply((float *)visibilities->value, 2 * visibilities->sample_count, -1);
    vic_images *images = NULL;
    VIC_AUTO_PTR(vic_dataset) data = NULL;
    assert_ok(vic_dataset_of(visibilities, &data, &error));
    t.imager.deconvolver = vic_vicddpm_deconvolver(&t.vicddpm);
    assert_ok(vic_make_images(data, &t.imager, NULL, &images, &error));
    return images;
}

static float *truth_of(trial t) {
    VIC_AUTO_PTR(vic_simulation) simulation = NULL;
    assert_ok(vic_simulate(&t.simulation, &simulation, &error));
    size_t pixels = vic_pixel_count(t.simulation.geometry);
    float *truth = VIC_NEW(float, pixels);
    for (size_t i = 0; i < pixels; i++)
        truth[i] = simulation->settings.sky_image[i];
    return truth;
}

static double error_at_the_beam(const vic_images *images, const float *truth) {
    size_t pixels = vic_pixel_count(images->geometry);
    VIC_AUTO float *ours = VIC_NEW(float, pixels), *true_image = VIC_NEW(float, pixels);
    assert_ok(vic_convolve_with_beam(images->beam, images->geometry, images->model, ours, &error));
    assert_ok(vic_convolve_with_beam(images->beam, images->geometry, truth, true_image, &error));
    return relative_error(ours, true_image, pixels);
}

static void recovers_a_sky_on_any_even_size(void **state) {
    (void)state;
    trial t = trial_of("galaxy", 86, 58);
    VIC_AUTO_PTR(vic_images) images = image(t);
    VIC_AUTO float *truth = truth_of(t);
    assert_below(error_at_the_beam(images, truth), 0.01);
    assert_near(images->flux / vic_sum(truth, 86 * 58), 1, 0.01);
    assert_near(images->chi_squared, 1, 0.05);
    assert_near(images->outcome.noise / NOISE, 1, 0.05);
    assert_int_equal(images->outcome.iterations, VIC_DEFAULT_MEAN_STEPS);
}

static void invents_nothing_in_pure_noise(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 3; seed++) {
        trial t = trial_of("empty", 64, 64);
        t.simulation.seed = seed;
        VIC_AUTO_PTR(vic_images) images = image(t);
        assert_below(fabs(images->flux), 8 * NOISE);
        assert_ok(vic_convolve_with_beam(images->beam, images->geometry, images->model,
                                         images->model, &error));
        assert_below(vic_peak(images->model, 64 * 64), NOISE);
    }
}

static void adds_no_pedestal_to_a_large_empty_field(void **state) {
    (void)state;
    trial t = trial_of("empty", 384, 384);
    t.simulation.array = "meerkat";
    t.simulation.geometry.cell_x = t.simulation.geometry.cell_y = 2 * VIC_ARCSEC;
    t.imager.geometry = t.simulation.geometry;
    VIC_AUTO_PTR(vic_images) images = image(t);
    assert_below(fabs(images->flux), 25 * NOISE); /* the noise of a sum over 3000 beams is 55 */
    assert_near(images->outcome.noise / NOISE, 1, 0.05);
}

static void keeps_to_the_mask_with_any_weights(void **state) {
    (void)state;
    enum {
        SIDE = 48,
        PIXELS = SIDE * SIDE
    };
    trial t = trial_of("ring", SIDE, SIDE);
    VIC_AUTO float *truth = truth_of(t);
    uint8_t mask[PIXELS];
    for (int i = 0; i < PIXELS; i++)
        mask[i] = truth[i] > 1e-5f * vic_peak(truth, PIXELS);
    t.imager.mask = mask;
    t.imager.weighting = (vic_weighting){.scheme = VIC_UNIFORM};
    t.vicddpm.sample_count = 1;
    VIC_AUTO_PTR(vic_images) images = image(t);
    int outside = 0;
    for (int i = 0; i < PIXELS; i++) {
        outside += !mask[i];
        assert_true(mask[i] ? images->std[i] > 0
                            : !images->model[i] && !images->std[i] && !images->samples[i]);
    }
    assert_above(outside, PIXELS / 4.0);
    assert_below(error_at_the_beam(images, truth), 0.02);
    assert_between(images->residual_rms / images->thermal_noise, 0.7, 1.2);
}

static void takes_its_noise_from_the_residual_under_gain_errors(void **state) {
    (void)state;
    trial t = trial_of("points", 96, 96);
    t.simulation.noise = 1e-5;
    t.simulation.gain_amplitude = t.simulation.gain_phase = 0.05;
    t.simulation.gain_time = 3600;
    VIC_AUTO float *truth = truth_of(t);
    VIC_AUTO_PTR(vic_images) adaptive = image(t);
    t.imager.noise = 1e-5;
    VIC_AUTO_PTR(vic_images) thermal = image(t);
    assert_between(adaptive->outcome.noise / adaptive->residual_rms, 1, 4);
    assert_near(thermal->outcome.noise, 1e-5, 1e-9);
    assert_below(error_at_the_beam(adaptive, truth), error_at_the_beam(thermal, truth));
}

static void turns_to_a_signed_sky_on_finding_absorption(void **state) {
    (void)state;
    trial t = trial_of("points", 96, 96);
    t.vicddpm.finds_absorption = true;
    VIC_AUTO_PTR(vic_images) emitted = image(t);
    t.vicddpm.finds_absorption = false;
    VIC_AUTO_PTR(vic_images) positive = image(t);
    assert_memory_equal(emitted->model, positive->model, 96 * 96 * sizeof(float));
    t.vicddpm.finds_absorption = t.negates = true;
    VIC_AUTO_PTR(vic_images) absorbed = image(t);
    assert_near(absorbed->flux / emitted->flux, -1, 0.01);
    assert_near(absorbed->chi_squared, 1, 0.05);
}

static void follows_the_w_term_in_a_wide_field(void **state) {
    (void)state;
    trial t = trial_of("galaxy", 64, 64);
    t.simulation.array = "vla-d";
    t.simulation.frequency = 74e6;
    t.simulation.geometry.cell_x = t.simulation.geometry.cell_y = 240 * VIC_ARCSEC;
    t.imager.geometry = t.simulation.geometry;
    VIC_AUTO_PTR(vic_images) images = image(t);
    VIC_AUTO float *truth = truth_of(t);
    assert_above(images->major_cycles, 2);
    assert_near(images->chi_squared, 1, 0.05);
    assert_below(error_at_the_beam(images, truth), 0.01);
}

static void copes_with_a_snapshot_whose_psf_varies_over_the_field(void **state) {
    (void)state;
    trial t = trial_of("points", 64, 64);
    t.simulation.array = "vla-d";
    t.simulation.frequency = 30e6;
    t.simulation.dec = -10 * VIC_DEGREE;
    t.simulation.duration = 1200;
    t.simulation.geometry.cell_x = t.simulation.geometry.cell_y = 700 * VIC_ARCSEC;
    t.imager.geometry = t.simulation.geometry;
    VIC_AUTO_PTR(vic_images) images = image(t);
    VIC_AUTO float *truth = truth_of(t);
    assert_above(images->major_cycles, 16);
    assert_below(images->chi_squared, 1.2);
    assert_below(error_at_the_beam(images, truth), 0.01);
}

static void samples_depend_on_the_seed_alone(void **state) {
    (void)state;
    size_t pixels = 32 * 32, bytes = pixels * sizeof(float);
    trial t = trial_of("jet", 32, 32);
    t.vicddpm.sample_count = 2;
    omp_set_num_threads(1);
    VIC_AUTO_PTR(vic_images) serial = image(t);
    t.vicddpm.sample_count = 3;
    omp_set_num_threads(3);
    VIC_AUTO_PTR(vic_images) threaded = image(t);
    assert_memory_equal(serial->model, threaded->model, bytes);
    assert_memory_equal(serial->std, threaded->std, bytes);
    assert_memory_equal(serial->samples, threaded->samples, 2 * bytes);

    t.vicddpm = (vic_vicddpm_settings){.steps = 12, .sample_count = 1, .seed = 1};
    omp_set_num_threads(1);
    VIC_AUTO_PTR(vic_images) reseeded = image(t);
    assert_memory_equal(serial->model, reseeded->model, bytes);
    assert_between(relative_error(reseeded->samples, serial->samples, pixels), 1e-3, 0.5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(recovers_a_sky_on_any_even_size),
        cmocka_unit_test(invents_nothing_in_pure_noise),
        cmocka_unit_test(adds_no_pedestal_to_a_large_empty_field),
        cmocka_unit_test(keeps_to_the_mask_with_any_weights),
        cmocka_unit_test(takes_its_noise_from_the_residual_under_gain_errors),
        cmocka_unit_test(turns_to_a_signed_sky_on_finding_absorption),
        cmocka_unit_test(follows_the_w_term_in_a_wide_field),
        cmocka_unit_test(copes_with_a_snapshot_whose_psf_varies_over_the_field),
        cmocka_unit_test(samples_depend_on_the_seed_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
