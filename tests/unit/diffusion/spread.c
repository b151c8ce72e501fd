/* A guard on the error bars. tests/bench/coverage_curve.py measures them properly. */
#include "tests/support/testing.h"

#include <stdlib.h>

#include "base/statistics.h"
#include "diffusion/whitener.h"
#include "problems/problems.h"

enum {
    SIDE = 64,
    PIXELS = SIDE * SIDE,
    PROBLEMS = 8,
    SAMPLES = 2,
    PATCH = 8,
};

typedef struct {
    float truth[PIXELS], dirty[PIXELS], psf[4 * PIXELS];
    float mean[PIXELS], std[PIXELS], residual[PIXELS], samples[SAMPLES][PIXELS];
    vic_sky_prior prior;
} trial;

static void pose(trial *t, const char *array, int index) {
    VIC_AUTO_PTR(vic_problems) problems = NULL;
    vic_problems_settings settings = {
        .side = SIDE, .seed = 7, .made_up_share = 1, .array = array, .faultless = true};
    assert_ok(vic_problems_create(&settings, &problems, &error));
    vic_training_problem drawn = {.truth = t->truth, .dirty = t->dirty, .psf = t->psf};
    vic_draw_problems(problems, index, 1, &drawn);
    t->prior = drawn.prior;
}

static void solve(trial *t, const vic_net_weights *network, int sample_count) {
    for (int i = 0; i < PIXELS; i++) {
        t->mean[i] = 0;
        t->residual[i] = t->dirty[i];
    }
    vic_problem problem = {.geometry = {.nx = SIDE, .ny = SIDE},
                           .psf = t->psf,
                           .noise = 1,
                           .model = t->mean,
                           .residual = t->residual};
    vic_vicddpm_settings settings = {.network = network,
                                     .sky = t->prior,
                                     .steps = VIC_DEFAULT_MEAN_STEPS,
                                     .sample_count = sample_count,
                                     .noise_is_known = true};
    vic_outcome outcome;
    assert_ok(vic_vicddpm(&problem, &settings, t->std, *t->samples, &outcome, &error));
}

static int solve_trials(void **state) {
    VIC_AUTO_PTR(vic_net_weights) network = NULL;
    assert_ok(vic_net_weights_open(NULL, &network, &error));
    trial *trials = *state = VIC_NEW(trial, PROBLEMS + 1);
    for (int k = 0; k < PROBLEMS; k++) {
        pose(&trials[k], NULL, k);
        solve(&trials[k], network, SAMPLES);
    }
    trials[PROBLEMS] = trials[0];
    solve(&trials[PROBLEMS], network, 0);
    return 0;
}

static int free_trials(void **state) {
    free(*state);
    return 0;
}

static double box_sum(const float *image, int corner, int side) {
    double sum = 0;
    for (int y = 0; y < side; y++)
        sum += vic_sum(image + corner + y * SIDE, side);
    return sum;
}

/* Of the boxes with detected flux, the share whose truth is nearer the mean than some sample is. */
static double share_held(const trial *t, int side) {
    int boxes = 0, held = 0;
    for (int corner = 0; corner < PIXELS; corner++) {
        if (corner % SIDE + side > SIDE || corner / SIDE + side > SIDE)
            continue;
        double mean = box_sum(t->mean, corner, side), reach = 0;
        if (fabs(mean) < box_sum(t->std, corner, side))
            continue;
        for (int k = 0; k < SAMPLES; k++)
            reach = fmax(reach, fabs(box_sum(t->samples[k], corner, side) - mean));
        boxes++;
        held += fabs(box_sum(t->truth, corner, side) - mean) < reach;
    }
    return boxes ? (double)held / boxes : NAN;
}

static double mean_share_held(const trial *trials, int side) {
    double sum = 0, counted = 0;
    for (int k = 0; k < PROBLEMS; k++) {
        double share = share_held(&trials[k], side);
        sum += isnan(share) ? 0 : share;
        counted += !isnan(share);
    }
    print_message("boxes of %d: %.0f%% of %.0f problems\n", side, 100 * sum / counted, counted);
    return sum / counted;
}

/* If the truth is like one more sample, it is the farthest of three one time in three. */
static void the_truth_is_like_one_more_sample(void **state) {
    assert_between(mean_share_held(*state, 1), 0.62, 0.9);
    assert_between(mean_share_held(*state, PATCH), 0.62, 0.9);
}

static void samples_fit_the_data_to_the_noise(void **state) {
    for (const trial *t = *state; t < (trial *)*state + PROBLEMS; t++) {
        VIC_AUTO_PTR(vic_convolver) psf = NULL;
        assert_ok(vic_convolver_create(SIDE, SIDE, (vic_kernel){t->psf, 2 * SIDE, 2 * SIDE}, &psf,
                                       &error));
        float residual[PIXELS];
        vic_convolve(psf, t->samples[0], residual);
        for (int i = 0; i < PIXELS; i++)
            residual[i] -= t->dirty[i];
        assert_between(vic_rms(residual, PIXELS) / fmax(1, vic_rms(t->residual, PIXELS)), 0.5, 1.6);
    }
}

static void samples_change_neither_the_mean_nor_its_std(void **state) {
    const trial *with = *state, *without = with + PROBLEMS;
    assert_memory_equal(with->mean, without->mean, sizeof with->mean);
    assert_memory_equal(with->std, without->std, sizeof with->std);
}

/* The covariance of H G white is the autocorrelation of H G's response to a point. */
static void whitened_noise_is_correlated_as_the_psf(void **state) {
    (void)state;
    VIC_AUTO trial *t = VIC_NEW(trial, 1);
    pose(t, "vla-b", 0);
    vic_kernel psf = {t->psf, 2 * SIDE, 2 * SIDE};
    VIC_AUTO_PTR(vic_device) device = vic_cpu_device_create();
    vic_view image = vic_make_view(device, 1, PIXELS);
    float response[PIXELS] = {[(SIDE + 1) * SIDE / 2] = 1};
    vic_upload(device, image, response, PIXELS);
    device->convolve(device, 1, vic_make_whitener(device, psf), VIC_NO_VIEW, image, image);
    device->convolve(device, 1, device->make_convolver(device, SIDE, SIDE, psf), VIC_NO_VIEW, image,
                     image);
    vic_download(device, response, image, PIXELS);
    double variance = pow(vic_rms(response, PIXELS), 2) * PIXELS;
    for (int dy = 0; dy < 4; dy++)
        for (int dx = -3; dx < 4; dx++) {
            double covariance = 0;
            for (int i = SIDE; i < PIXELS - 4 * SIDE; i++)
                covariance += response[i] * response[i + dy * SIDE + dx];
            assert_near(covariance / variance, t->psf[(SIDE + dy) * 2 * SIDE + SIDE + dx], 0.06);
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_truth_is_like_one_more_sample),
        cmocka_unit_test(samples_fit_the_data_to_the_noise),
        cmocka_unit_test(samples_change_neither_the_mean_nor_its_std),
        cmocka_unit_test(whitened_noise_is_correlated_as_the_psf),
    };
    return cmocka_run_group_tests(tests, solve_trials, free_trials);
}
