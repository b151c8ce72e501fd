#include "tests/support/empty_folder.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "plugin/viclean.h"

VIC_DEFINE_AUTO(vic_job)

/* `settings` are names and values in turn, and end with NULL. */
static vic_job *new_job(const char *command, const char *const *settings) {
    vic_job *job;
    assert_ok(vic_job_create(command, &job, &error));
    for (; *settings; settings += 2)
        assert_ok(vic_job_set(job, settings[0], settings[1], &error));
    return job;
}
#define NEW_JOB(command, ...) new_job(command, (const char *const[]){__VA_ARGS__, NULL})

static vic_job *new_image_job(const char *name) {
    return NEW_JOB("image", "vis", "point.uvfits", "imagename", name, "imsize", "32,16", "cell",
                   "4uas", "deconvolver", "hogbom");
}

static int observe_a_point(void **state) {
    assert_int_equal(enter_empty_folder(state), 0);
    VIC_AUTO_PTR(vic_job)
    job = NEW_JOB("simulate", "output", "point.uvfits", "sky", "point", "flux", "2Jy", "noise",
                  "1mJy", "integration", "20min");
    assert_ok(vic_job_run(job, &error));
    return 0;
}

static void a_refused_value_leaves_the_old_one(void **state) {
    (void)state;
    VIC_AUTO_PTR(vic_job) job = NEW_JOB("image", "gain", "0.3");
    assert_refused(vic_job_set(job, "gain", "7", &error), VIC_BAD_PARAMETER, "at most 1");
    assert_refused(vic_job_add(job, "gain", "0.2", &error), VIC_BAD_PARAMETER, "not a list");
    assert_string_equal(vic_job_get(job, "gain"), "0.3");
    assert_ok(vic_job_set(job, "gain", NULL, &error));
    assert_string_equal(vic_job_get(job, "gain"), "0.1");
    assert_null(vic_job_get(job, "imsize"));
    assert_null(vic_job_get(job, "array"));
}

static void results_follow_the_last_run(void **state) {
    (void)state;
    VIC_AUTO_PTR(vic_job) job = new_image_job("results");
    assert_null(vic_job_image(job, "image").pixels);
    assert_ok(vic_job_run(job, &error));
    vic_image_view image = vic_job_image(job, "image");
    assert_true(image.nx == 32 && image.ny == 16 && image.planes == 1);
    assert_near(image.cell_y, 4e-6 * VIC_ARCSEC, 1e-20);
    assert_near(image.pixels[8 * 32 + 16], 2, 0.02);
    assert_string_equal(vic_job_image(job, "model").unit, "Jy/pixel");
    assert_null(vic_job_image(job, "std").pixels);
    assert_contains_at(vic_job_summary(job), "hogbom", __FILE__, __LINE__);

    assert_ok(vic_job_set(job, "niter", "0", &error));
    assert_ok(vic_job_run(job, &error));
    assert_near(vic_job_image(job, "psf").pixels[8 * 32 + 16], 1, 1e-3);
    assert_contains_at(vic_job_report(job), "(dirty)", __FILE__, __LINE__);

    assert_ok(vic_job_set(job, "vis", "absent.ms", &error));
    assert_refused(vic_job_run(job, &error), VIC_BAD_INPUT, "absent.ms");
    assert_true(!vic_job_image(job, "dirty").pixels && !vic_job_report(job));
}

static bool see_threads(void *threads, const char *stage, double fraction) {
    (void)stage, (void)fraction;
    *(int *)threads = omp_get_max_threads();
    return true;
}

static void the_thread_count_stays_inside_the_run(void **state) {
    (void)state;
    VIC_AUTO_PTR(vic_job) job = new_image_job("threads");
    int inside = 0, before = omp_get_max_threads();
    vic_job_observe(job, (vic_observer){.advance = see_threads, .context = &inside});
    assert_ok(vic_job_set(job, "threads", before == 1 ? "2" : "1", &error));
    assert_ok(vic_job_run(job, &error));
    assert_int_equal(inside, before == 1 ? 2 : 1);
    assert_int_equal(omp_get_max_threads(), before);
}

static bool count_down(void *calls_left, const char *stage, double fraction) {
    (void)stage;
    assert_between(fraction, 0, 1);
    return (*(int *)calls_left)-- > 0;
}

/* Under LeakSanitizer this also walks the early exits of every layer. */
static void a_run_can_be_cancelled_at_any_point(void **state) {
    (void)state;
    static const char *const methods[] = {"multiscale", "vicddpm"};
    for (size_t i = 0; i < VIC_COUNT(methods); i++) {
        VIC_AUTO_PTR(vic_job) job = new_image_job("cancelled");
        assert_ok(vic_job_set(job, "deconvolver", methods[i], &error));
        vic_error failure;
        int patience = 0;
        for (;; patience += 1 + patience / 4) {
            int calls_left = patience;
            vic_job_observe(job, (vic_observer){.advance = count_down, .context = &calls_left});
            if (vic_job_run(job, &failure) == VIC_OK)
                break;
            assert_int_equal(failure.status, VIC_CANCELLED);
            assert_int_equal(access("cancelled.dirty.fits", F_OK), -1);
        }
        assert_above(patience, 3);
        assert_int_equal(remove("cancelled.dirty.fits"), 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_refused_value_leaves_the_old_one),
        cmocka_unit_test(results_follow_the_last_run),
        cmocka_unit_test(the_thread_count_stays_inside_the_run),
        cmocka_unit_test(a_run_can_be_cancelled_at_any_point),
    };
    return cmocka_run_group_tests(tests, observe_a_point, leave_empty_folder);
}
