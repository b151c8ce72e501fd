#include "tests/support/empty_folder.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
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

static void a_job_can_keep_its_results_in_memory(void **state) {
    (void)state;
    VIC_AUTO_PTR(vic_job) job = new_image_job("unwritten");
    assert_ok(vic_job_write_files(job, false, &error));
    assert_ok(vic_job_set(job, "pbcor", "true", &error));
    assert_ok(vic_job_run(job, &error));
    assert_int_equal(access("unwritten.summary.json", F_OK), -1);
    assert_near(vic_job_image(job, "image.pbcor").pixels[8 * 32 + 16], 2, 0.02);
    size_t count = 0;
    for (const char *name; (name = vic_job_image_name(job, count)); count++)
        assert_non_null(vic_job_image(job, name).pixels);
    assert_above(count, 6);

    VIC_AUTO_PTR(vic_job) other = NEW_JOB("info", "vis", "point.uvfits");
    assert_refused(vic_job_write_files(other, false, &error), VIC_BAD_PARAMETER, "only an image");
}

static void a_files_rows_give_the_files_image(void **state) {
    (void)state;
    vic_visibility_reader *reader;
    assert_ok(vic_visibility_reader_open("point.uvfits", NULL, &reader, &error));
    assert_null(vic_visibility_reader_table(reader, 1));
    vic_visibility_table table = *vic_visibility_reader_table(reader, 0);
    size_t rows = table.row_count, values = rows * table.channel_count * 4;
    VIC_AUTO double *doubles = VIC_NEW(double, 4 * rows);
    VIC_AUTO int *antennas = VIC_NEW(int, 2 * rows);
    VIC_AUTO float *floats = VIC_NEW(float, 3 * values);
    table.rows =
        (vic_rows){doubles, doubles + 3 * rows, antennas, antennas + rows, floats + values, floats};
    assert_ok(vic_visibility_reader_fill(reader, 0, &table.rows, &error));

    VIC_AUTO_PTR(vic_job) from_file = new_image_job("file");
    VIC_AUTO_PTR(vic_job) from_rows = new_image_job("rows");
    assert_ok(vic_job_set(from_rows, "vis", NULL, &error));
    assert_ok(vic_job_add_visibilities(from_rows, "held", &table, &error));
    assert_ok(vic_job_run(from_file, &error));
    assert_ok(vic_job_run(from_rows, &error));
    assert_memory_equal(vic_job_image(from_rows, "image").pixels,
                        vic_job_image(from_file, "image").pixels, sizeof(float[32 * 16]));

    antennas[rows - 1] = -1;
    assert_refused(vic_job_add_visibilities(from_rows, "bad", &table, &error), VIC_BAD_INPUT,
                   "antenna -1");
    vic_visibility_reader_free(reader);
}

static void an_image_comes_back_from_its_file(void **state) {
    (void)state;
    float pixels[2][4][6] = {[1][3][5] = 7, [1][0][0] = NAN}, plane[4][6];
    vic_image_info info = {6, 4, 1, 2, "Q,U", 1e-6, 2e-6, 1, -0.5, .frequency = 1e9};
    assert_ok(vic_write_image("planes.fits", &info, **pixels, &error));
    vic_plane_reader *reader;
    assert_ok(vic_plane_reader_open("planes.fits", &reader, &error));
    assert_string_equal(vic_plane_reader_info(reader)->stokes, "Q,U");
    assert_near(vic_plane_reader_info(reader)->cell_y, 2e-6, 1e-15);
    assert_ok(vic_plane_reader_fill(reader, 1, *plane, &error));
    assert_true(plane[3][5] == 7 && isnan(plane[0][0]));
    assert_refused(vic_plane_reader_fill(reader, 2, *plane, &error), VIC_BAD_PARAMETER, "plane 2");
    vic_plane_reader_free(reader);
    info.plane_count = 1;
    assert_refused(vic_write_image("other.fits", &info, **pixels, &error), VIC_BAD_INPUT, "planes");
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

static void a_forked_child_can_run_jobs(void **state) {
    (void)state;
    VIC_AUTO_PTR(vic_job) job = new_image_job("forked");
    assert_ok(vic_job_set(job, "threads", "2", &error));
    assert_ok(vic_job_run(job, &error));
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        _exit(vic_job_run(job, &(vic_error){0}));
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_refused_value_leaves_the_old_one),
        cmocka_unit_test(results_follow_the_last_run),
        cmocka_unit_test(a_job_can_keep_its_results_in_memory),
        cmocka_unit_test(a_files_rows_give_the_files_image),
        cmocka_unit_test(an_image_comes_back_from_its_file),
        cmocka_unit_test(the_thread_count_stays_inside_the_run),
        cmocka_unit_test(a_run_can_be_cancelled_at_any_point),
        cmocka_unit_test(a_forked_child_can_run_jobs),
    };
    return cmocka_run_group_tests(tests, observe_a_point, leave_empty_folder);
}
