/* A guard on the error bars. tests/bench/coverage_curve.py measures them properly. */
#include "tests/support/testing.h"

#include <stdlib.h>

#include "base/statistics.h"
#include "diffusion/spread.h"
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
    vic_draw_listed_problems(problems, &(uint64_t){index}, 1, &drawn);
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
                           .noise_is_known = true,
                           .model = t->mean,
                           .residual = t->residual};
    vic_vicddpm_settings settings = {.network = network,
                                     .sky = t->prior,
                                     .steps = VIC_DEFAULT_MEAN_STEPS,
                                     .sample_count = sample_count};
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

typedef struct {
    double held;   /* the share whose truth is nearer the mean than the farthest sample is */
    double spread; /* that sample's distance over the sum of the std: a geometric mean */
} verdict;

/* On the boxes with detected flux, of which there may be none. */
static int judge_boxes(const trial *t, int side, verdict *sums) {
    int boxes = 0;
    for (int corner = 0; corner < PIXELS; corner++) {
        if (corner % SIDE + side > SIDE || corner / SIDE + side > SIDE)
            continue;
        double mean = box_sum(t->mean, corner, side), std = box_sum(t->std, corner, side);
        if (fabs(mean) < std)
            continue;
        double reach = 0;
        for (int k = 0; k < SAMPLES; k++)
            reach = fmax(reach, fabs(box_sum(t->samples[k], corner, side) - mean));
        boxes++;
        sums->held += fabs(box_sum(t->truth, corner, side) - mean) < reach;
        sums->spread += log(reach / std);
    }
    return boxes;
}

/* Each problem counts equally. */
static verdict judge(const trial *trials, int side) {
    verdict all = {0};
    int counted = 0;
    for (int k = 0; k < PROBLEMS; k++) {
        verdict sums = {0};
        int boxes = judge_boxes(&trials[k], side, &sums);
        counted += boxes > 0;
        all.held += sums.held / VIC_MAX(boxes, 1);
        all.spread += sums.spread / VIC_MAX(boxes, 1);
    }
    all = (verdict){all.held / counted, exp(all.spread / counted)};
    print_message("boxes of %d: held %.2f, spread %.3f\n", side, all.held, all.spread);
    return all;
}

/* A truth that is like one more sample is the farthest of three one time in three. So few problems
   show that only roughly, so the spread is pinned too, near the value that it was calibrated at. */
static void the_truth_is_like_one_more_sample(void **state) {
    verdict pixels = judge(*state, 1), patches = judge(*state, PATCH);
    assert_between(pixels.held, 0.62, 0.85);
    assert_between(patches.held, 0.62, 0.85);
    assert_between(pixels.spread, 0.61, 0.78);
    assert_between(patches.spread, 0.157, 0.21);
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

/* One baseline of whole fringes across the field is blind to a level; one of no length sees it. */
static void a_level_is_uncertain_only_if_no_baseline_sees_it(void **state) {
    (void)state;
    VIC_AUTO float *psf = VIC_NEW(float, 4 * PIXELS);
    vic_problem problem = {.geometry = {.nx = SIDE, .ny = SIDE}, .psf = psf};
    for (int i = 0; i < 4 * PIXELS; i++)
        psf[i] = (float)cos(2 * M_PI * 4 * (i % SIDE) / SIDE);
    assert_above(vic_unseen_level(&problem, VIC_SKY_FILLED), 1);
    assert_near(vic_unseen_level(&problem, VIC_SKY_POSITIVE), 0, 0);
    for (int i = 0; i < 4 * PIXELS; i++)
        psf[i] = 0.99f * psf[i] + 0.01f;
    assert_below(vic_unseen_level(&problem, VIC_SKY_FILLED), 0.05);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_truth_is_like_one_more_sample),
        cmocka_unit_test(samples_fit_the_data_to_the_noise),
        cmocka_unit_test(samples_change_neither_the_mean_nor_its_std),
        cmocka_unit_test(a_level_is_uncertain_only_if_no_baseline_sees_it),
        cmocka_unit_test(whitened_noise_is_correlated_as_the_psf),
    };
    return cmocka_run_group_tests(tests, solve_trials, free_trials);
}
