#include "tests/support/testing.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "base/statistics.h"
#include "measure/gridder/gridder.h"
#include "tests/support/backends.h"
#include "tests/support/direct_sum.h"

enum {
    PROBES = 96
}; /* pixels at which sums are taken directly */

typedef struct {
    vic_geometry geometry;
    scatter samples;
    vic_w_mode w_mode;
} scene;

static const scene FLAT = {{48, 40, 1e-4, 1.3e-4}, {120, 4, {3000, 3000, 0}, 0.1, 1}, 0};
static const scene NARROW = {{40, 64, 1e-4, 1e-4}, {120, 4, {4000, 4000, 8000}, 0.1, 2}, 0};
static const scene WIDE = {{64, 50, 8e-3, 9e-3}, {120, 4, {50, 50, 300}, 0.1, 3}, 0};
enum {
    SCENE_COUNT = 3
};
static const scene *const SCENES[SCENE_COUNT] = {&FLAT, &NARROW, &WIDE};

static vic_gridder *plan(const vic_visibilities *visibilities, const scene *s, double accuracy) {
    vic_gridder *gridder = NULL;
    assert_ok(vic_gridder_create(visibilities, s->geometry, accuracy, s->w_mode, &gridder, &error));
    assert_ok(vic_gridder_move(gridder, shared_gpu(), &error));
    return gridder;
}

static float *grid(const vic_gridder *gridder, const scene *s, const float *weight,
                   const vic_complex *value) {
    float *image = random_floats(vic_pixel_count(s->geometry), 9);
    assert_ok(vic_grid(gridder, weight, value, image, &error));
    return image;
}

static vic_complex *degrid(const vic_gridder *gridder, size_t samples, const float *image) {
    vic_complex *value = (vic_complex *)random_floats(2 * samples, 9);
    assert_ok(vic_degrid(gridder, image, value, &error));
    return value;
}

/* The corners, where errors are worst, then pixels at random. */
static size_t probe(vic_geometry geometry, int index) {
    size_t count = vic_pixel_count(geometry);
    size_t corners[] = {0, geometry.nx - 1, count - geometry.nx, count - 1};
    return index < 4 ? corners[index]
                     : (size_t)(vic_random_uniform((vic_random_key){.seed = 5}, index) * count);
}

static void check_grid(const vic_gridder *gridder, const vic_visibilities *visibilities,
                       const scene *s, double accuracy) {
    VIC_AUTO float *image = grid(gridder, s, visibilities->weight, visibilities->value);
    double squared_error = 0, squared_size = 0, worst = 0;
    for (int i = 0; i < PROBES; i++) {
        size_t pixel = probe(s->geometry, i);
        double exact = direct_pixel(visibilities, s->geometry, pixel, s->w_mode != VIC_W_IGNORED);
        squared_error += pow(image[pixel] - exact, 2);
        squared_size += exact * exact;
        worst = fmax(worst, fabs(image[pixel] - exact));
    }
    assert_below(sqrt(squared_error), accuracy * sqrt(squared_size));
    assert_below(worst, accuracy * vic_peak(image, vic_pixel_count(s->geometry)));
}

static void check_degrid(const vic_gridder *gridder, const vic_visibilities *visibilities,
                         const scene *s, double accuracy, int sources) {
    VIC_AUTO float *image = VIC_NEW_ZEROED(float, vic_pixel_count(s->geometry));
    VIC_AUTO float *flux = random_floats(sources, 6);
    for (int i = 0; i < sources; i++)
        image[probe(s->geometry, i)] += flux[i];
    VIC_AUTO vic_complex *value = degrid(gridder, visibilities->sample_count, image);
    double squared_error = 0, squared_size = 0;
    for (size_t index = 0; index < visibilities->row_count; index++) {
        const vic_row *row = &visibilities->rows[index];
        for (size_t channel = 0; channel < visibilities->bands[row->band].count; channel++) {
            size_t sample = row->first + channel;
            double complex exact = 0;
            for (int i = 0; visibilities->weight[sample] > 0 && i < sources; i++)
                exact += flux[i] * fringe_at(visibilities, row, channel, s->geometry,
                                             probe(s->geometry, i), s->w_mode != VIC_W_IGNORED);
            squared_error += pow(cabs(value[sample].re + I * value[sample].im - exact), 2);
            squared_size += pow(cabs(exact), 2);
        }
    }
    assert_below(sqrt(squared_error), accuracy * sqrt(squared_size));
}

/* Returns the number of w-planes. */
static int check_against_sum(const vic_visibilities *visibilities, const scene *s,
                             double accuracy) {
    VIC_AUTO_PTR(vic_gridder) gridder = plan(visibilities, s, accuracy);
    check_grid(gridder, visibilities, s, accuracy);
    check_degrid(gridder, visibilities, s, accuracy, 24);
    check_degrid(gridder, visibilities, s, accuracy, 1);
    return vic_gridder_w_planes(gridder);
}

static int check_scene(scene s, double accuracy) {
    VIC_AUTO_PTR(vic_visibilities) visibilities = scattered_visibilities(s.samples);
    return check_against_sum(visibilities, &s, accuracy);
}

static void check_every_accuracy(void) {
    static const double accuracies[] = {1e-2, 1e-3, 1e-4, 1e-5, 3e-6, 1e-6};
    for (size_t i = 0; i < SCENE_COUNT; i++)
        for (size_t j = 0; j < VIC_COUNT(accuracies); j++)
            check_scene(*SCENES[i], accuracies[j]);
}

static void meets_every_accuracy_on_every_instruction_set(void **state) {
    (void)state;
    for_each_simd_level(check_every_accuracy);
}

static double log_uniform(uint64_t seed, int index, double low, double high) {
    return low * pow(high / low, vic_random_uniform((vic_random_key){.seed = seed}, index));
}

static void meets_the_accuracy_on_random_geometries(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 60; seed++) {
        int nx = 2 * (int)log_uniform(seed, 0, 2, 90), ny = 2 * (int)log_uniform(seed, 1, 2, 90);
        double cell = log_uniform(seed, 2, 1e-7, 1) / VIC_MAX(nx, ny);
        double uv = log_uniform(seed, 3, 0.3, 3) / cell;
        double w = log_uniform(seed, 4, 1e-5, 100) / pow(cell * VIC_MAX(nx, ny), 2);
        size_t channels = (size_t)log_uniform(seed, 5, 1, 150);
        scene s = {{nx, ny, cell, cell * log_uniform(seed, 6, 0.5, 1)},
                   {20 + 200 / channels, channels, {uv, uv, w}, seed % 3 * 0.2, seed},
                   VIC_W_AS_NEEDED};
        check_scene(s, log_uniform(seed, 7, VIC_BEST_ACCURACY, VIC_WORST_ACCURACY));
    }
}

/* A window of a wide image, with the samples moved to its centre as a mosaic's facets move them. */
static void a_window_off_the_centre_has_the_exact_w_term(void **state) {
    (void)state;
    vic_geometry whole = {200, 200, 4e-3, 4e-3};
    const scene s = {{40, 32, whole.cell_x, whole.cell_y}, {200, 1, {100, 100, 900}, 0, 8}, 0};
    size_t left = 150, bottom = 20, middle = (bottom + 16) * whole.nx + left + 20;
    vic_cosines centre = {-70 * whole.cell_x, -64 * whole.cell_y};
    double n = sqrt(1 - centre.l * centre.l - centre.m * centre.m);
    VIC_AUTO_PTR(vic_visibilities) data = scattered_visibilities(s.samples);
    VIC_AUTO_PTR(vic_visibilities) moved = scattered_visibilities(s.samples);
    for (vic_row *row = moved->rows; row < moved->rows + moved->row_count; row++) {
        for (size_t c = 0; c < moved->bands[row->band].count; c++) {
            vic_complex *value = &moved->value[row->first + c];
            double complex turned =
                (value->re + I * value->im) / fringe_at(moved, row, c, whole, middle, true);
            *value = (vic_complex){(float)creal(turned), (float)cimag(turned)};
        }
        row->uvw[0] -= row->uvw[2] * centre.l / n;
        row->uvw[1] -= row->uvw[2] * centre.m / n;
    }
    VIC_AUTO_PTR(vic_gridder) gridder = NULL;
    assert_ok(
        vic_gridder_create_about(moved, s.geometry, centre, 1e-5, s.w_mode, &gridder, &error));
    assert_ok(vic_gridder_move(gridder, shared_gpu(), &error));
    VIC_AUTO float *image = grid(gridder, &s, moved->weight, moved->value);
    size_t count = vic_pixel_count(s.geometry);
    VIC_AUTO float *exact = VIC_NEW(float, count);
    for (size_t i = 0; i < count; i++)
        exact[i] =
            (float)direct_pixel(data, whole, (bottom + i / 40) * whole.nx + left + i % 40, true);
    assert_below(relative_error(image, exact, count), 1e-5);
}

static void uses_only_the_w_planes_that_the_field_needs(void **state) {
    (void)state;
    scene eht = {{32, 32, 1e-11, 1e-11}, {100, 1, {8e9, 8e9, 8e9}, 0, 4}, VIC_W_AS_NEEDED};
    scene ignored = WIDE;
    ignored.w_mode = VIC_W_IGNORED;
    assert_int_equal(check_scene(eht, 1e-6), 0);
    assert_int_equal(check_scene(FLAT, 1e-4), 0);
    assert_int_equal(check_scene(ignored, 1e-4), 0);
    assert_in_range(check_scene(NARROW, 1e-4), 2, 4);
    assert_in_range(check_scene(WIDE, 1e-4), 20, 60);
}

static void the_best_accuracy_holds_as_the_w_term_grows(void **state) {
    (void)state;
    for (int step = 0; step < 24; step++) {
        scene s = {NARROW.geometry, {40, 2, {4000, 4000, 1e3 * pow(1.3, step)}, 0, step}, 0};
        check_scene(s, VIC_BEST_ACCURACY);
    }
}

static void the_sky_ends_at_the_horizon_unless_it_is_flat(void **state) {
    (void)state;
    scene s = {{32, 40, 0.08, 0.06}, {100, 2, {6, 6, 10}, 0, 5}, VIC_W_AS_NEEDED};
    check_scene(s, 1e-5);
    s.samples.reach[2] = 0;
    check_scene(s, 1e-5);
    s.w_mode = VIC_W_IGNORED;
    check_scene(s, 1e-5);
}

static void copes_with_the_smallest_cases(void **state) {
    (void)state;
    check_scene((scene){{2, 2, 0.01, 0.01}, {50, 2, {90, 90, 900}, 0, 6}, 0}, 1e-4);
    /* One sample, so one value of w. */
    assert_int_equal(check_scene((scene){WIDE.geometry, {1, 1, {50, 50, 300}, 0, 7}, 0}, 1e-4), 1);
    /* None that is usable: everything is exactly 0. */
    check_scene((scene){WIDE.geometry, {5, 2, {50, 50, 300}, 1, 8}, 0}, 1e-4);
}

static void samples_on_the_edges_of_tiles_and_of_the_grid_are_right(void **state) {
    (void)state;
    scene s = {{32, 32, 0x1p-8, 0x1p-8}, {514, 1, {0, 0, 0}, 0, 9}, VIC_W_AS_NEEDED};
    VIC_AUTO_PTR(vic_visibilities) visibilities = scattered_visibilities(s.samples);
    visibilities->bands[0].per_metre[0] = 1;
    for (int row = 0; row < 514; row++) {
        int step = row / 2 - 128;
        memcpy(visibilities->rows[row].uvw, (double[]){step, -step, 8 * step}, sizeof(double[3]));
    }
    check_against_sum(visibilities, &s, 1e-3);
    check_against_sum(visibilities, &s, 1e-4);
}

static void the_scale_of_the_weights_does_not_matter(void **state) {
    (void)state;
    static const float scales[] = {1e-12F, 1e13F};
    for (size_t i = 0; i < VIC_COUNT(scales); i++) {
        VIC_AUTO_PTR(vic_visibilities) visibilities = scattered_visibilities(WIDE.samples);
        for (size_t sample = 0; sample < visibilities->sample_count; sample++)
            visibilities->weight[sample] *= scales[i];
        check_against_sum(visibilities, &WIDE, 1e-6);
    }
}

static void many_samples_in_one_place_add_up_accurately(void **state) {
    (void)state;
    scene s = {FLAT.geometry, {20000, 9, {0, 0, 0}, 0, 10}, VIC_W_IGNORED};
    VIC_AUTO_PTR(vic_visibilities) visibilities = scattered_visibilities(s.samples);
    VIC_AUTO_PTR(vic_gridder) gridder = plan(visibilities, &s, VIC_BEST_ACCURACY);
    VIC_AUTO float *psf = grid(gridder, &s, visibilities->weight, NULL);
    size_t count = vic_pixel_count(s.geometry);
    for (size_t pixel = 0; pixel < count; pixel++)
        psf[pixel] = (float)(psf[pixel] / visibilities->weight_sum - 1);
    assert_below(vic_rms(psf, count), VIC_BEST_ACCURACY);
}

/* The same, with enough samples to crowd some tiles. */
static scene crowded(const scene *s) {
    scene result = *s;
    result.samples.rows = 3000;
    result.samples.channels = 15;
    result.samples.reach[0] /= 3;
    return result;
}

static void degridding_is_the_adjoint_of_gridding(void **state) {
    (void)state;
    for (size_t i = 0; i < SCENE_COUNT; i++) {
        scene s = crowded(SCENES[i]);
        size_t pixels = vic_pixel_count(s.geometry);
        VIC_AUTO_PTR(vic_visibilities) data = scattered_visibilities(s.samples);
        /* It is so to rounding, however rough the approximation. */
        VIC_AUTO_PTR(vic_gridder) gridder = plan(data, &s, VIC_WORST_ACCURACY);
        VIC_AUTO float *sky = random_floats(pixels, 11);
        VIC_AUTO float *image = grid(gridder, &s, data->weight, data->value);
        VIC_AUTO vic_complex *value = degrid(gridder, data->sample_count, sky);
        double on_sky = 0, on_samples = 0;
        for (size_t pixel = 0; pixel < pixels; pixel++)
            on_sky += (double)sky[pixel] * image[pixel];
        for (size_t k = 0; k < data->sample_count; k++)
            on_samples += data->weight[k] * ((double)value[k].re * data->value[k].re +
                                             (double)value[k].im * data->value[k].im);
        assert_near(on_sky, on_samples, 2e-5 * vic_rms(image, pixels) * sqrt(pixels));
    }
}

static void gridding_is_linear_and_no_values_stand_for_ones(void **state) {
    (void)state;
    size_t pixels = vic_pixel_count(WIDE.geometry);
    VIC_AUTO_PTR(vic_visibilities) data = scattered_visibilities(WIDE.samples);
    VIC_AUTO_PTR(vic_gridder) gridder = plan(data, &WIDE, 1e-3);
    VIC_AUTO float *expected = grid(gridder, &WIDE, data->weight, data->value);
    VIC_AUTO float *psf = grid(gridder, &WIDE, data->weight, NULL);
    for (size_t pixel = 0; pixel < pixels; pixel++)
        expected[pixel] = 3 * expected[pixel] - 2 * psf[pixel];
    for (size_t k = 0; k < data->sample_count; k++)
        data->value[k] = (vic_complex){3 * data->value[k].re - 2, 3 * data->value[k].im};
    VIC_AUTO float *image = grid(gridder, &WIDE, data->weight, data->value);
    assert_below(relative_error(image, expected, pixels), 1e-5);
}

static void check_thread_independence(scene s) {
    VIC_AUTO_PTR(vic_visibilities) data = scattered_visibilities(s.samples);
    float *image[2];
    vic_complex *value[2];
    int threads = omp_get_max_threads();
    for (int run = 0; run < 2; run++) {
        omp_set_num_threads(run ? 3 : 1);
        VIC_AUTO_PTR(vic_gridder) gridder = plan(data, &s, VIC_DEFAULT_ACCURACY);
        image[run] = grid(gridder, &s, data->weight, data->value);
        value[run] = degrid(gridder, data->sample_count, image[run]);
    }
    omp_set_num_threads(threads);
    assert_memory_equal(image[0], image[1], vic_pixel_count(s.geometry) * sizeof **image);
    assert_memory_equal(value[0], value[1], data->sample_count * sizeof **value);
    for (int run = 0; run < 2; run++) {
        free(image[run]);
        free(value[run]);
    }
}

static void results_do_not_depend_on_the_thread_count(void **state) {
    (void)state;
    for (size_t i = 0; i < SCENE_COUNT; i++) {
        check_thread_independence(*SCENES[i]);
        check_thread_independence(crowded(SCENES[i]));
    }
}

static void crowded_tiles_are_right(void **state) {
    (void)state;
    check_scene(crowded(&WIDE), VIC_DEFAULT_ACCURACY);
}

static void check_refusal(vic_geometry geometry, double accuracy, vic_status status,
                          const char *words) {
    VIC_AUTO_PTR(vic_visibilities)
    data = scattered_visibilities((scatter){9, 1, {1e6, 1e6, 1e6}, 0, 12});
    vic_gridder *gridder = NULL;
    assert_refused(vic_gridder_create(data, geometry, accuracy, VIC_W_AS_NEEDED, &gridder, &error),
                   status, words);
    assert_null(gridder);
}

static void refuses_what_it_cannot_do(void **state) {
    (void)state;
    check_refusal((vic_geometry){64, 64, 0.01, 0.01}, 1e-4, VIC_TOO_LARGE, "w-planes");
    check_refusal((vic_geometry){40000, 64, 1e-9, 1e-9}, 1e-4, VIC_TOO_LARGE, "32768");
    check_refusal((vic_geometry){63, 64, 1e-9, 1e-9}, 1e-4, VIC_BAD_PARAMETER, "even");
    check_refusal((vic_geometry){64, 64, 1e-9, 0}, 1e-4, VIC_BAD_PARAMETER, "cell");
    check_refusal((vic_geometry){64, 64, 1e9, 1e9}, 1e-4, VIC_BAD_PARAMETER, "too large");
    check_refusal((vic_geometry){64, 64, 1e-9, 1e-9}, 1e-7, VIC_BAD_PARAMETER, "accuracy");
    check_refusal((vic_geometry){64, 64, 1e-9, 1e-9}, NAN, VIC_BAD_PARAMETER, "accuracy");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(meets_every_accuracy_on_every_instruction_set),
        cmocka_unit_test(meets_the_accuracy_on_random_geometries),
        cmocka_unit_test(a_window_off_the_centre_has_the_exact_w_term),
        cmocka_unit_test(uses_only_the_w_planes_that_the_field_needs),
        cmocka_unit_test(the_best_accuracy_holds_as_the_w_term_grows),
        cmocka_unit_test(the_sky_ends_at_the_horizon_unless_it_is_flat),
        cmocka_unit_test(copes_with_the_smallest_cases),
        cmocka_unit_test(samples_on_the_edges_of_tiles_and_of_the_grid_are_right),
        cmocka_unit_test(the_scale_of_the_weights_does_not_matter),
        cmocka_unit_test(many_samples_in_one_place_add_up_accurately),
        cmocka_unit_test(degridding_is_the_adjoint_of_gridding),
        cmocka_unit_test(gridding_is_linear_and_no_values_stand_for_ones),
        cmocka_unit_test(results_do_not_depend_on_the_thread_count),
        cmocka_unit_test(crowded_tiles_are_right),
        cmocka_unit_test(refuses_what_it_cannot_do),
    };
    /* Thousands of tiny parallel regions crawl on a busy machine. One test covers threads. */
    omp_set_num_threads(1);
    return run_on_each_backend(tests, VIC_COUNT(tests));
}
