/* The chains of the `general` recipe, on the shipped weights. */
#include "tests/support/testing.h"

#include <stdlib.h>
#include <string.h>

#include "base/statistics.h"
#include "device/train_formulas.h"
#include "train/pool.h"

enum {
    SIDE = 16,
    PIXELS = SIDE * SIDE,
    BATCH = 2,
    X = 0, /* places among the pool's arrays */
    NOISY = 2,
    COURSE,
};

static const vic_problems_settings problems = {.side = SIDE, .seed = 5, .made_up_share = 1};

static struct {
    vic_device *device;
    vic_net_weights *weights;
    vic_trainable trainable;
    vic_network network;
    vic_view losses;
} shared;

static int set_up(void **state) {
    (void)state;
    shared.device = vic_cpu_device_create();
    assert_ok(vic_net_weights_open(NULL, &shared.weights, &error));
    assert_ok(vic_trainable_init(&shared.trainable, shared.device, shared.weights, &error));
    vic_net_size size = {SIDE, SIDE, VIC_MAX_TOKENS, BATCH};
    assert_ok(vic_network_init_trainable(&shared.network, &shared.trainable, size, true, &error));
    shared.losses = vic_make_view(shared.device, BATCH, 1);
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    vic_net_weights_free(shared.weights);
    vic_device_free(shared.device);
    return 0;
}

static vic_pool *make_pool(int groups, int first, int count) {
    vic_pool *pool = NULL;
    vic_pool_settings settings = {groups, {3, first, count, BATCH}, 0};
    assert_ok(vic_pool_create(&shared.network, &problems, settings, &pool, &error));
    return pool;
}

static void visit(vic_pool *pool, int groups, int first, int end) {
    for (int k = first; k < end; k++) {
        assert_ok(vic_pool_feed(pool, k, &error));
        vic_pool_step(pool, k % groups, shared.losses);
    }
}

static float *fetch(vic_view view, int item, size_t count) {
    float *values = VIC_NEW(float, count);
    vic_download(shared.device, values, vic_item_view(view, item), count);
    return values;
}

static vic_view state_of(const vic_pool *pool, int which) {
    vic_state_array arrays[VIC_POOL_ARRAYS];
    vic_pool_list_state(pool, arrays);
    return arrays[which].values;
}

static void assert_same(vic_view a, int a_item, vic_view b, int b_item, size_t count) {
    VIC_AUTO float *ours = fetch(a, a_item, count), *theirs = fetch(b, b_item, count);
    assert_above(vic_peak(ours, count), VIC_TINY);
    assert_memory_equal(ours, theirs, count * sizeof *ours);
}

static void a_training_chain_is_an_imaging_chain(void **state) {
    (void)state;
    VIC_AUTO_PTR(vic_pool) pool = make_pool(2, 0, BATCH);
    visit(pool, 2, 0, 6);

    VIC_AUTO_PTR(vic_problems) source = NULL;
    float truth[PIXELS], dirty[PIXELS], psf[4 * PIXELS];
    vic_training_problem problem = {.truth = truth, .dirty = dirty, .psf = psf};
    assert_ok(vic_problems_create(&problems, &source, &error));
    vic_draw_listed_problems(source, &(uint64_t){BATCH + 1}, 1, &problem);
    vic_chains chains;
    assert_ok(vic_chains_init(&chains, shared.device, shared.weights,
                              (vic_kernel){psf, 2 * SIDE, 2 * SIDE}, NULL, problem.prior, 1,
                              &error));
    vic_upload(shared.device, chains.dirty, dirty, PIXELS);
    vic_chains_start(&chains);
    for (int step = 0; step < 3; step++) {
        vic_chains_observe(&chains, 1, 0, step);
        vic_chains_denoise(&chains, 1);
    }
    VIC_AUTO float *trained = fetch(vic_pool_images_of(pool, 1).x, 1, PIXELS);
    VIC_AUTO float *imaged = fetch(chains.x, 0, PIXELS);
    assert_below(relative_error(trained, imaged, PIXELS), 1e-3);
}

/* Of a pixel whose estimate and unit were `before` and `unit`, and unweighted. */
static double loss_of(double before, double unit, double least, double truth, double shift,
                      double growth) {
    double x = before + unit * sinh(6 * tanh(shift / 6));
    double sd = hypot(unit * exp(6 * tanh(growth / 6)), least);
    return 36 * (sqrt(1 + (pow(x - truth, 2) + least * least) / (sd * sd) / 36) - 1) + log(sd);
}

static void the_loss_has_the_gradient_of_finite_differences(void **state) {
    (void)state;
    for (int trial = 0; trial < 200; trial++) {
        VIC_AUTO float *r = random_floats(7, trial);
        float output[] = {2 * r[0], 2 * r[1]}, gradient[2], one = 1;
        float before = r[2], unit = expf(2 * r[3]), truth = 3 * r[4], norm = expf(2 * r[5]) / 30;
        float x = before, sd = unit, course[VIC_COURSE_FLOATS] = {[VIC_COURSE_PSF_NORM] = norm};
        vic_formula_step_update(&(vic_item){1, {&x, &sd, output, &one}, .s = {0, norm}}, 0);
        float mean_sd = sd * expf(2 * r[6]);
        vic_item item = {
            1, {gradient, output, &x, &sd, &truth, &unit, course}, {1}, .s = {mean_sd}};
        float loss = vic_formula_train_loss(&item, 0).term;

        double weight = fmin(0.3 + 0.7 * sd / mean_sd, 30), h = 1e-5;
#define LOSS(a, b) \
    (weight * loss_of(before, unit, 0.01 / norm, truth, output[0] + (a), output[1] + (b)))
        double expected[] = {LOSS(0, 0), (LOSS(h, 0) - LOSS(-h, 0)) / (2 * h),
                             (LOSS(0, h) - LOSS(0, -h)) / (2 * h)};
        float found[] = {loss, gradient[0], gradient[1]};
        for (int k = 0; k < 3; k++)
            assert_near(found[k], expected[k], 1e-3 * (fabs(expected[k]) + weight));
    }
}

static void the_noisy_copy_is_the_sky_plus_noise_of_a_falling_level(void **state) {
    (void)state;
    VIC_AUTO_PTR(vic_pool) pool = make_pool(1, 0, BATCH);
    int sampling = 0, beginnings = 0;
    float previous[BATCH] = {0};
    for (int k = 0; k < 50; k++) {
        visit(pool, 1, k, k + 1);
        for (int item = 0; item < BATCH; item++) {
            VIC_AUTO float *course = fetch(state_of(pool, COURSE), item, VIC_COURSE_FLOATS);
            VIC_AUTO float *noise = fetch(state_of(pool, NOISY), item, PIXELS);
            VIC_AUTO float *truth = fetch(vic_pool_images_of(pool, 0).truth, item, PIXELS);
            for (int i = 0; i < PIXELS; i++)
                noise[i] -= truth[i];
            float taken = course[VIC_COURSE_TAKEN], sigma = course[VIC_COURSE_SIGMA];
            assert_near(vic_rms(noise, PIXELS) / sigma, 1, 0.2);
            assert_below(taken, course[VIC_COURSE_MEAN_STEPS] + course[VIC_COURSE_SAMPLE_STEPS]);
            beginnings += taken == 1;
            if (taken > course[VIC_COURSE_MEAN_STEPS]) {
                assert_below(sigma, 0.95 * previous[item]);
                sampling++;
            }
            previous[item] = sigma;
        }
    }
    assert_true(sampling >= 8 && beginnings >= 2 * BATCH);
}

static void a_rank_that_resumes_has_its_part_of_the_same_batches(void **state) {
    (void)state;
    VIC_AUTO_PTR(vic_pool) whole = make_pool(1, 0, BATCH);
    VIC_AUTO_PTR(vic_pool) part = make_pool(1, 1, 1);
    visit(whole, 1, 0, 21);
    for (int k = 0; k < VIC_POOL_ARRAYS; k++)
        vic_copy(shared.device, 1, state_of(part, k), vic_item_view(state_of(whole, k), 1),
                 k == COURSE ? VIC_COURSE_FLOATS : PIXELS);
    visit(whole, 1, 21, 46);
    visit(part, 1, 21, 46);
    assert_same(state_of(whole, X), 1, state_of(part, X), 0, PIXELS);
    assert_same(state_of(whole, NOISY), 1, state_of(part, NOISY), 0, PIXELS);
}

static void a_lost_chain_starts_again(void **state) {
    (void)state;
    VIC_AUTO_PTR(vic_pool) lost = make_pool(1, 0, BATCH);
    VIC_AUTO_PTR(vic_pool) fresh = make_pool(1, 0, BATCH);
    visit(lost, 1, 0, 1);
    vic_fill(shared.device, 1, state_of(lost, X), NAN, 1);
    visit(lost, 1, 1, 2);
    vic_state_array arrays[VIC_POOL_ARRAYS];
    vic_pool_list_state(lost, arrays);
    for (int k = 0; k < VIC_POOL_ARRAYS; k++) {
        VIC_AUTO float *values = fetch(arrays[k].values, 0, arrays[k].count);
        assert_true(isfinite(vic_peak(values, arrays[k].count)));
    }
    visit(lost, 1, 2, 3);
    visit(fresh, 1, 0, 1);
    assert_same(state_of(lost, X), 0, state_of(fresh, X), 0, PIXELS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_training_chain_is_an_imaging_chain),
        cmocka_unit_test(the_loss_has_the_gradient_of_finite_differences),
        cmocka_unit_test(the_noisy_copy_is_the_sky_plus_noise_of_a_falling_level),
        cmocka_unit_test(a_rank_that_resumes_has_its_part_of_the_same_batches),
        cmocka_unit_test(a_lost_chain_starts_again),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
