/* A run gives the same bytes however it is arranged or interrupted. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/statistics.h"
#include "device/device.h"
#include "tests/support/empty_folder.h"
#include "tests/unit/mcmc/trial.h"

#define CHECKPOINT "run.checkpoint"

static trial *learning_trial(vic_sampler sampler) {
    trial *t = trial_create(1, sampler, 0);
    float sky[PIXELS] = {[30] = 40, [31] = 20, [43] = 10, [70] = 8};
    trial_observe(t, sky, 1);
    t->settings.positive = sampler != VIC_SAMPLER_GIBBS;
    t->settings.chains = 3;
    t->settings.sample_count = 7;
    t->settings.most_iterations = 1;
    return t;
}

static void assert_same(const trial *a, const trial *b) {
    assert_memory_equal(a->mean, b->mean, sizeof a->mean);
    assert_memory_equal(a->residual, b->residual, sizeof a->residual);
    for (int k = 0; k < a->findings.map_count; k++)
        assert_memory_equal(a->findings.maps[k].pixels, b->findings.maps[k].pixels,
                            a->findings.maps[k].planes * sizeof a->mean);
    for (int k = 0; k < a->findings.figure_count; k++)
        assert_true(a->findings.figures[k].value == b->findings.figures[k].value);
}

static void a_batch_and_threads_agree(void **state) {
    (void)state;
    for (int sampler = 0; sampler <= VIC_SAMPLER_GIBBS; sampler++) {
        VIC_AUTO_PTR(trial) threaded = learning_trial(sampler);
        VIC_AUTO_PTR(trial) batched = learning_trial(sampler);
        omp_set_num_threads(2);
        assert_ok(trial_run(threaded, &error));
        omp_set_num_threads(1);
        VIC_AUTO_PTR(vic_device) device = batched->problem.device = vic_cpu_device_create();
        assert_ok(trial_run(batched, &error));
        assert_same(threaded, batched);
    }
}

typedef struct {
    int patience; /* calls from the chains, before it cancels */
    int calls;
    char notes[4096];
} user;

static bool advance(void *context, const char *stage, double fraction) {
    (void)fraction;
    user *u = context;
    return strcmp(stage, "deconvolving") == 0 || ++u->calls != u->patience;
}

static void note(void *context, const char *text) {
    user *u = context;
    size_t used = strlen(u->notes);
    snprintf(u->notes + used, sizeof u->notes - used, "%s\n", text);
}

static vic_status run_for(trial *t, user *u, vic_error *error) {
    vic_progress progress = {advance, note, u};
    t->problem.progress = &progress;
    t->checkpoint.path = CHECKPOINT;
    vic_status status = trial_run(t, error);
    t->problem.progress = NULL;
    return status;
}

static void interruptions_change_nothing(void **state) {
    (void)state;
    for (int sampler = 0; sampler <= VIC_SAMPLER_GIBBS; sampler++) {
        VIC_AUTO_PTR(trial) whole = learning_trial(sampler);
        VIC_AUTO_PTR(trial) broken = learning_trial(sampler);
        assert_ok(trial_run(whole, &error));
        /* While it learns, as it settles, at the end of burn-in, and among the draws. */
        const int patiences[] = {3, 4, 1, 19};
        for (size_t k = 0; k < VIC_COUNT(patiences); k++)
            assert_refused(run_for(broken, &(user){.patience = patiences[k]}, &error),
                           VIC_CANCELLED, "interrupted");
        user last = {0};
        assert_ok(run_for(broken, &last, &error));
        assert_int_equal(last.calls, 32 - 19 + 1);
        assert_same(whole, broken);
    }
}

static void an_unconverged_run_goes_on_and_then_clears_up(void **state) {
    (void)state;
    VIC_AUTO_PTR(trial) whole = learning_trial(VIC_SAMPLER_KINETIC);
    VIC_AUTO_PTR(trial) t = learning_trial(VIC_SAMPLER_KINETIC);
    user first = {0}, second = {0};
    assert_ok(run_for(t, &first, &error));
    assert_true(t->outcome.unconverged && strstr(first.notes, "have not converged"));
    assert_string_equal(folder_listing("."), CHECKPOINT " ");
    whole->settings.most_iterations = t->settings.most_iterations = 0;
    assert_ok(trial_run(whole, &error));
    assert_ok(run_for(t, &second, &error));
    assert_true(!t->outcome.unconverged && strstr(second.notes, "going on from"));
    assert_same(whole, t);
    assert_string_equal(folder_listing("."), "");
}

static void check_starts_afresh(const trial *expected, const char *reason) {
    VIC_AUTO_PTR(trial) t = learning_trial(VIC_SAMPLER_KINETIC);
    user u = {0};
    assert_ok(run_for(t, &u, &error));
    assert_contains_at(u.notes, reason, __FILE__, __LINE__);
    assert_contains_at(u.notes, "start afresh", __FILE__, __LINE__);
    assert_same(expected, t);
}

static void a_foreign_or_damaged_checkpoint_is_not_used(void **state) {
    (void)state;
    VIC_AUTO_PTR(trial) expected = learning_trial(VIC_SAMPLER_KINETIC);
    VIC_AUTO_PTR(trial) other = learning_trial(VIC_SAMPLER_KINETIC);
    assert_ok(trial_run(expected, &error));
    other->dirty[5] += 0.01f;
    assert_ok(run_for(other, &(user){0}, &error));
    check_starts_afresh(expected, "other data or settings");

    FILE *file = fopen(CHECKPOINT, "r+e");
    assert_true(file && fseek(file, -100, SEEK_END) == 0 && fputs("damage", file) >= 0);
    fclose(file);
    check_starts_afresh(expected, "damaged");
    put_file(CHECKPOINT, "not one at all");
    check_starts_afresh(expected, CHECKPOINT);
}

static void a_full_disk_keeps_the_last_checkpoint(void **state) {
    (void)state;
    VIC_AUTO_PTR(trial) t = learning_trial(VIC_SAMPLER_KINETIC);
    assert_refused(run_for(t, &(user){.patience = 2}, &error), VIC_CANCELLED, "interrupted");
    limit_file_size(1000);
    assert_refused(run_for(t, &(user){.patience = 2}, &error), VIC_CANNOT_WRITE, CHECKPOINT);
    limit_file_size(0);
    assert_string_equal(folder_listing("."), CHECKPOINT " ");
    user u = {0};
    assert_ok(run_for(t, &u, &error));
    assert_non_null(strstr(u.notes, "going on from"));
}

static void an_empty_mask_leaves_the_data_alone(void **state) {
    (void)state;
    VIC_AUTO_PTR(trial) t = learning_trial(VIC_SAMPLER_KINETIC);
    t->problem.mask = (const uint8_t[PIXELS]){0};
    assert_ok(trial_run(t, &error));
    assert_int_equal(t->outcome.stop_reason, VIC_STOP_EMPTY_MASK);
    assert_false(t->outcome.unconverged);
    assert_memory_equal(t->residual, t->dirty, sizeof t->dirty);
}

/* Then only the data hold the empty sky against the wall, and a long first step would pump it. */
static void a_flat_prior_is_stable_under_a_wide_beam(void **state) {
    (void)state;
    VIC_AUTO_PTR(trial) t = learning_trial(VIC_SAMPLER_KINETIC);
    for (int i = 0; i < 4 * PIXELS; i++)
        t->psf[i] =
            expf(-(float)(pow(i % (2 * NX) - NX, 2) + pow(div(i, 2 * NX).quot - NY, 2)) / 12);
    memset(t->dirty, 0, sizeof t->dirty);
    t->settings.weight = 1e-6;
    assert_ok(trial_run(t, &error));
    assert_below(vic_peak(t->mean, PIXELS), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_batch_and_threads_agree),
        test_in_empty_folder(interruptions_change_nothing),
        test_in_empty_folder(an_unconverged_run_goes_on_and_then_clears_up),
        test_in_empty_folder(a_foreign_or_damaged_checkpoint_is_not_used),
        test_in_empty_folder(a_full_disk_keeps_the_last_checkpoint),
        cmocka_unit_test(a_flat_prior_is_stable_under_a_wide_beam),
        cmocka_unit_test(an_empty_mask_leaves_the_data_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
