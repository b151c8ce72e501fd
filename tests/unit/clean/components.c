/* The components that CLEAN takes, against plain ways of finding them. */
#include <stdlib.h>
#include <string.h>

#include "base/statistics.h"
#include "clean/coupling.h"
#include "clean/shape.h"
#include "observation.h"

/* One iteration of Hogbom (1974). */
static void plain_hogbom(const vic_problem *problem, double gain, double *residual, float *model) {
    int nx = problem->geometry.nx, ny = problem->geometry.ny, best = -1;
    for (int i = 0; i < nx * ny; i++)
        if ((!problem->mask || problem->mask[i]) &&
            (best < 0 || fabs(residual[i]) > fabs(residual[best])))
            best = i;
    double flux = gain * residual[best];
    model[best] += flux;
    const float *psf = problem->psf + (ny - best / nx) * 2 * nx + nx - best % nx;
    for (int y = 0; y < ny; y++)
        for (int x = 0; x < nx; x++)
            residual[y * nx + x] -= flux * psf[y * 2 * nx + x];
}

/* Every number of components is tried up to `every_until`, and `last`. */
static void compare_with_plain_hogbom(observation *o, vic_clean_algorithm algorithm, double gain,
                                      int every_until, int last) {
    observe(o, 0.002);
    VIC_AUTO float *model = VIC_NEW_ZEROED(float, o->pixels);
    VIC_AUTO double *residual = VIC_NEW(double, o->pixels);
    for (size_t i = 0; i < o->pixels; i++)
        residual[i] = o->dirty[i];
    vic_clean_settings settings = default_settings(algorithm);
    settings.gain = gain;
    settings.threshold = 1e-9;
    for (settings.niter = 1; settings.niter <= last; settings.niter++) {
        plain_hogbom(&o->problem, gain, residual, model);
        if (settings.niter > every_until && settings.niter < last)
            continue;
        observe(o, 0.002);
        vic_outcome outcome = run_clean(o, settings);
        assert_int_equal(outcome.stop_reason, VIC_STOP_NITER);
        assert_int_equal(outcome.iterations, settings.niter);
        for (size_t i = 0; i < o->pixels; i++)
            if (fabsf(o->problem.model[i] - model[i]) > 2e-6 ||
                fabs(o->problem.residual[i] - residual[i]) > 5e-6)
                fail_now("pixel %zu differs after %ld components", i, settings.niter);
    }
}

static void check_hogbom(void) {
    VIC_AUTO_PTR(observation) o = observation_create(150, 70, 400, 1);
    add_gaussian(o, 20, 30, 0, 1);
    add_gaussian(o, 149, 0, 0, -0.6);
    add_gaussian(o, 64, 48, 3, 4);
    compare_with_plain_hogbom(o, VIC_HOGBOM, 0.1, 40, 700);
    compare_with_plain_hogbom(o, VIC_HOGBOM, 1, 0, 200);

    VIC_AUTO uint8_t *mask = VIC_NEW(uint8_t, o->pixels);
    for (size_t i = 0; i < o->pixels; i++)
        mask[i] = i % 150 > 10 && i % 7 ? 255 : 0;
    o->problem.mask = mask;
    compare_with_plain_hogbom(o, VIC_HOGBOM, 0.2, 0, 100);
}

static void hogbom_is_the_plain_algorithm(void **state) {
    (void)state;
    for_each_simd_level(check_hogbom);
}

static void clark_is_hogbom_when_its_patch_holds_the_image(void **state) {
    (void)state;
    VIC_AUTO_PTR(observation) o = observation_create(62, 50, 1000, 2);
    add_gaussian(o, 61, 49, 0, 1);
    add_gaussian(o, 20, 20, 2, 3);
    compare_with_plain_hogbom(o, VIC_CLARK, 0.1, 10, 150);
}

static void the_shape_is_tcleans(void **state) {
    (void)state;
    VIC_AUTO_PLANE shape = {0};
    assert_ok(vic_make_shape(20, &shape, &error));
    assert_int_equal(shape.nx, 39);
    assert_near(vic_sum(shape.values, vic_plane_size(&shape)), 1, 1e-6);
    /* scipy.special.pro_ang1(1, 1, 3 pi, x) sqrt(1 - x^2), over its value at 0. */
    static const double profile[] = {1, 0.73437, 0.27080, 0.03589};
    for (int i = 0; i < 4; i++) {
        assert_near(*vic_plane_at(&shape, 0, -5 * i) / *vic_plane_at(&shape, 0, 0), profile[i],
                    1e-4);
        assert_near(*vic_plane_at(&shape, 3 * i, 4 * i) / *vic_plane_at(&shape, 0, 0), profile[i],
                    1e-4);
    }
    assert_true(*vic_plane_at(&shape, 15, 15) == 0);
}

static void draw(const vic_plane *shape, int x, int y, const vic_plane *image) {
    vic_plane moved = *shape;
    moved.left += x;
    moved.top += y;
    vic_plane_copy(&moved, image);
}

static void a_source_of_one_scale_takes_one_component(void **state) {
    (void)state;
    VIC_AUTO_PTR(observation) o = observation_create(96, 80, 4000, 3);
    vic_clean_settings settings = {
        VIC_MULTISCALE, 1, 1, 1e-9, 0, 1, 5, .scales = {16, 0, 4, 8.5, 4}};
    for (int s = 0; s < 4; s++) {
        VIC_AUTO_PLANE shape = {0};
        assert_ok(vic_make_shape(settings.scales[s], &shape, &error));
        draw(&shape, 56, 36, &(vic_plane){o->sky, 0, 0, 96, 80});
        observe(o, 0);
        run_clean(o, settings);
        assert_below(relative_error(o->problem.model, o->sky, o->pixels), 0.02);
    }
}

/* The worst difference between what the patches say that a component adds to a view, and what a
   convolution does, beside the most that it could add. */
static double coupling_error(const vic_scales *scales, const vic_couplings *couplings, int source,
                             int x, int y, int target) {
    const vic_scale *scale = &scales->scales[target];
    vic_overlay overlay = {.amounts = {{1}}};
    vic_couple(couplings, source, x, y, target, &overlay);
    double worst = 0;
    for (int row = 0; row < scale->view.ny; row++)
        for (int left = 0; left + VIC_STRIP <= scale->view.nx; left += VIC_STRIP) {
            vic_strip strip = {.x = left, .y = row};
            for (int i = 0; i < VIC_STRIP; i++)
                strip.values[i] = scale->states[row * scale->view.nx + left + i]
                                      ? *vic_plane_at(&scale->view, left + i, row)
                                      : NAN;
            worst = fmax(worst, scales->loops->subtract(&strip, 1, &overlay));
        }
    return worst / sqrtf(scale->response * scales->scales[source].response);
}

static void check_couplings(void) {
    VIC_AUTO_PTR(observation) o = observation_create(128, 120, 1000, 4);
    vic_clean_settings settings = {VIC_MULTISCALE, .scale_count = 5, .scales = {0, 4, 9, 15, 30}};
    VIC_AUTO_PTR(vic_scales) scales = NULL;
    VIC_AUTO_PTR(vic_couplings) couplings = NULL;
    assert_ok(vic_scales_create(&o->problem, &settings, &scales, &error));
    assert_int_equal(scales->count, 5);
    assert_ok(vic_couplings_create(&o->problem, scales, &couplings, &error));
    for (int source = 0; source < scales->count; source++) {
        const vic_scale *scale = &scales->scales[source];
        int x = 75 >> scale->level, y = 54 >> scale->level;
        draw(&scale->shape, x << scale->level, y << scale->level,
             &(vic_plane){o->sky, 0, 0, 128, 120});
        observe(o, 0);
        assert_ok(vic_scales_look(scales, &error));
        for (int target = 0; target < scales->count; target++)
            assert_below(coupling_error(scales, couplings, source, x, y, target), 0.025);
    }
}

static void patches_agree_with_convolution(void **state) {
    (void)state;
    for_each_simd_level(check_couplings);
}

static float wave(int x, int y) {
    return cosf(0.2F * x - 0.15F * y + 1);
}

static void smooth_functions_survive_a_change_of_lattice(void **state) {
    (void)state;
    VIC_AUTO_PLANE fine = {0};
    VIC_AUTO_PLANE coarse = {0};
    assert_ok(vic_plane_allocate(&fine, (vic_plane){NULL, -31, -40, 301, 70}, &error));
    assert_ok(vic_plane_allocate(&coarse, vic_coarser(&fine), &error));
    for (int y = -40; y < 30; y++)
        for (int x = -31; x < 270; x++)
            *vic_plane_at(&fine, x, y) = wave(x, y);
    assert_ok(vic_plane_decimate(&fine, &coarse, &error));
    assert_ok(vic_plane_interpolate(&coarse, &fine, &error));
    for (int y = -28; y < 18; y++)
        for (int x = -19; x < 258; x++) {
            assert_near(*vic_plane_at(&coarse, x / 2, y / 2), wave(x - x % 2, y - y % 2), 1e-4);
            assert_near(*vic_plane_at(&fine, x, y), wave(x, y), 1e-4);
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hogbom_is_the_plain_algorithm),
        cmocka_unit_test(clark_is_hogbom_when_its_patch_holds_the_image),
        cmocka_unit_test(the_shape_is_tcleans),
        cmocka_unit_test(a_source_of_one_scale_takes_one_component),
        cmocka_unit_test(patches_agree_with_convolution),
        cmocka_unit_test(smooth_functions_survive_a_change_of_lattice),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
