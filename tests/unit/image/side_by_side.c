#include "tests/support/testing.h"

#include <omp.h>
#include <pthread.h>

#include "plugin/image/side_by_side.h"

enum {
    MOST_TASKS = 40
};

typedef struct {
    int runs[MOST_TASKS], threads[MOST_TASKS];
    int first_bad;
} record;

static vic_status note_task(void *context, int task, const vic_progress *progress,
                            vic_error *error) {
    record *seen = context;
    seen->runs[task]++;
    seen->threads[task] = omp_get_max_threads();
    if (task >= seen->first_bad)
        return VIC_FAIL(error, VIC_BAD_INPUT, "task %d", task);
    return vic_advance(progress, "", 0, error);
}

static void each_task_runs_once_and_each_round_has_all_the_threads(void **state) {
    (void)state;
    for (int threads = 1; threads <= 9; threads += 4)
        for (int count = 0; count < 12; count++)
            for (int at_once = 1; at_once <= threads; at_once += 2) {
                record seen = {.first_bad = MOST_TASKS};
                int failed, total = 0;
                omp_set_num_threads(threads);
                assert_ok(vic_run_side_by_side((vic_tasks){note_task, &seen, count, at_once, ""},
                                               NULL, &failed, &error));
                assert_int_equal(omp_get_max_threads(), threads);
                for (int task = 0; task < MOST_TASKS; task++) {
                    assert_int_equal(seen.runs[task], task < count);
                    total += seen.threads[task];
                }
                assert_int_equal(total, threads * VIC_CEIL_DIV(count, at_once));
            }
}

static void the_first_failure_is_told(void **state) {
    (void)state;
    record seen = {.first_bad = 7};
    int failed;
    omp_set_num_threads(4);
    assert_refused(vic_run_side_by_side((vic_tasks){note_task, &seen, MOST_TASKS, 4, ""}, NULL,
                                        &failed, &error),
                   VIC_BAD_INPUT, "task 7");
    assert_int_equal(failed, 7);
    assert_int_equal(seen.runs[MOST_TASKS - 1], 0);
}

static bool refuse(void *caller, const char *stage, double fraction) {
    (void)stage, (void)fraction;
    assert_true(pthread_equal(*(pthread_t *)caller, pthread_self()));
    return false;
}

static void only_the_callers_thread_is_asked_whether_to_go_on(void **state) {
    (void)state;
    record seen = {.first_bad = MOST_TASKS};
    vic_progress progress = {.advance = refuse, .context = &(pthread_t){pthread_self()}};
    omp_set_num_threads(4);
    assert_refused(vic_run_side_by_side((vic_tasks){note_task, &seen, MOST_TASKS, 4, ""}, &progress,
                                        &(int){0}, &error),
                   VIC_CANCELLED, "interrupted");
}

static void larger_planes_have_larger_teams(void **state) {
    (void)state;
    omp_set_num_threads(64);
    assert_int_equal(vic_planes_at_once((vic_geometry){.nx = 256, .ny = 256}, 1000), 64);
    assert_int_equal(vic_planes_at_once((vic_geometry){.nx = 256, .ny = 256}, 20.5), 20);
    assert_int_equal(vic_planes_at_once((vic_geometry){.nx = 2048, .ny = 2048}, 1000), 16);
    assert_int_equal(vic_planes_at_once((vic_geometry){.nx = 16384, .ny = 16384}, 0.5), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_task_runs_once_and_each_round_has_all_the_threads),
        cmocka_unit_test(the_first_failure_is_told),
        cmocka_unit_test(only_the_callers_thread_is_asked_whether_to_go_on),
        cmocka_unit_test(larger_planes_have_larger_teams),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
