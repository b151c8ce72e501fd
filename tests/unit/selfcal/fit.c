/* The pieces of the joint fit of image and gains. */
#include "tests/support/testing.h"

#include <complex.h>
#include <stdlib.h>

#include "base/random.h"
#include "selfcal/complexity.h"
#include "selfcal/fourier_sum.h"
#include "selfcal/quasi_newton.h"
#include "selfcal/sketch.h"

enum {
    SIDE = 48,
    PIXELS = SIDE * SIDE,
    POINTS = 37,
};

static void check_fourier_sum(void) {
    double uv[POINTS][2];
    for (int i = 0; i < 2 * POINTS; i++)
        uv[i / 2][i % 2] = vic_random_uniform((vic_random_key){.seed = 1}, i) - 0.5;
    for (int side = 16; side <= VIC_SUM_MOST_SIDE; side = 2 * side + 16) {
        VIC_AUTO_PTR(vic_fourier_sum)
        sum = vic_fourier_sum_create(side, POINTS, (const double(*)[2])uv);
        VIC_AUTO float *work = VIC_NEW(float, vic_fourier_sum_work(sum));
        VIC_AUTO float *image = random_floats(side * side, 2),
                       *given = random_floats(2 * POINTS, 3);
        VIC_AUTO float *dirty = VIC_NEW_ZEROED(float, side *side);
        float expected[2 * POINTS] = {0};
        for (int k = 0; k < POINTS; k++)
            for (int y = 0, i = 0; y < side; y++)
                for (int x = 0; x < side; x++, i++) {
                    double turns = -uv[k][0] * (x - side / 2.0) + uv[k][1] * (y - side / 2.0);
                    double complex fringe = cexp(2 * M_PI * I * turns);
                    expected[2 * k] += image[i] * creal(fringe);
                    expected[2 * k + 1] += image[i] * cimag(fringe);
                    dirty[i] += given[2 * k] * creal(fringe) + given[2 * k + 1] * cimag(fringe);
                }
        vic_complex values[POINTS];
        VIC_SIMD_PICK(vic_fourier_summer)->forward(sum, image, values, work);
        assert_below(relative_error((const float *)values, expected, 2 * POINTS), 1e-5);
        VIC_SIMD_PICK(vic_fourier_summer)->adjoint(sum, (const vic_complex *)given, image, work);
        assert_below(relative_error(image, dirty, side * side), 1e-5);
    }
}

static void the_fourier_sum_matches_a_plain_one(void **state) {
    (void)state;
    for_each_simd_level(check_fourier_sum);
}

static double rosenbrock(void *context, const float *x, float *gradient) {
    (void)context;
    double value = 0;
    for (int i = 0; i < VIC_NEWTON_BLOCK; i += 2) {
        double bend = x[i + 1] - x[i] * x[i];
        value += 100 * bend * bend + (1 - x[i]) * (1 - x[i]);
        gradient[i] = -400 * bend * x[i] - 2 * (1 - x[i]);
        gradient[i + 1] = 200 * bend;
    }
    return value;
}

static void check_minimiser(void) {
    float x[VIC_NEWTON_BLOCK], work[VIC_NEWTON_VECTORS * VIC_NEWTON_BLOCK];
    for (int i = 0; i < VIC_NEWTON_BLOCK; i++)
        x[i] = i % 2 ? 1 : -1.2f;
    vic_objective objective = {VIC_NEWTON_BLOCK, rosenbrock, NULL, work};
    assert_below(VIC_SIMD_PICK(vic_quasi_newton)->minimise(&objective, x, 300, 1e-9), 1e-6);
    for (int i = 0; i < VIC_NEWTON_BLOCK; i++)
        assert_near(x[i], 1, 1e-3);
}

static void the_minimiser_follows_a_bent_valley(void **state) {
    (void)state;
    for_each_simd_level(check_minimiser);
}

/* Of an image whose standard deviation is `sigma`. */
static void draw_root(double sigma, vic_offset at, float *root) {
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++)
            *root++ = exp(-pow(hypot(x - SIDE / 2.0 - at.x, y - SIDE / 2.0 - at.y) / sigma, 2) / 4);
}

static void the_prior_has_the_gradient_of_its_price(void **state) {
    (void)state;
    VIC_AUTO float *root = random_floats(PIXELS, 4), *direction = random_floats(PIXELS, 5);
    float gradient[PIXELS] = {0}, unused[PIXELS] = {0}, blob[PIXELS];
    draw_root(4, (vic_offset){5, -3}, blob);
    for (int i = 0; i < PIXELS; i++)
        root[i] = blob[i] + 0.05f * root[i];
    vic_price_complexity(SIDE, root, 0.7, gradient);
    double slope = 0, step = 1e-3, prices[2];
    for (int i = 0; i < PIXELS; i++)
        slope += gradient[i] * direction[i];
    for (int side = 0; side < 2; side++) {
        for (int i = 0; i < PIXELS; i++)
            blob[i] = root[i] + (side ? step : -step) * direction[i];
        prices[side] = vic_price_complexity(SIDE, blob, 0.7, unused);
    }
    assert_near((prices[1] - prices[0]) / (2 * step), slope, 0.01 * fabs(slope));
}

static void the_prior_prefers_no_place(void **state) {
    (void)state;
    float root[PIXELS], unused[PIXELS] = {0};
    draw_root(3, (vic_offset){0, 0}, root);
    double price = vic_price_complexity(SIDE, root, 1, unused);
    assert_near(vic_detail_width(SIDE, root), 3 * VIC_FWHM_PER_SIGMA, 0.05);
    draw_root(3, (vic_offset){4.5, -6}, root);
    assert_near(vic_price_complexity(SIDE, root, 1, unused), price, 0.01);
}

static void a_sketch_is_recognised_and_resampled_wherever_it_lies(void **state) {
    (void)state;
    float here[PIXELS], there[PIXELS], wider[PIXELS], image[96 * 64];
    draw_root(2, (vic_offset){0, 0}, here);
    draw_root(2, (vic_offset){9, -7}, there);
    draw_root(5, (vic_offset){0, 0}, wider);
    assert_near(vic_sketch_correlation(SIDE, here, there), 1, 1e-4);
    assert_below(vic_sketch_correlation(SIDE, here, wider), 0.7);

    vic_offset centre = vic_sketch_centre(SIDE, there, 0.25);
    assert_below(hypot(centre.x - 9, centre.y + 7), 1e-3);
    vic_resample_sketch(SIDE, there, 3, 5, centre, (vic_geometry){96, 64, 1, 1.5}, image);
    for (int y = 0; y < 64; y++)
        for (int x = 0; x < 96; x++) {
            double expected = exp(-pow(hypot(x - 48, 1.5 * (y - 32)) / 6, 2) / 2);
            assert_near(image[y * 96 + x] / (5 * 1.5 / 9), expected, 0.01);
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_fourier_sum_matches_a_plain_one),
        cmocka_unit_test(the_minimiser_follows_a_bent_valley),
        cmocka_unit_test(the_prior_has_the_gradient_of_its_price),
        cmocka_unit_test(the_prior_prefers_no_place),
        cmocka_unit_test(a_sketch_is_recognised_and_resampled_wherever_it_lies),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
