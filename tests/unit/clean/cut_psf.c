/* A PSF of only the image's size, beside the whole one. */
#include <stdlib.h>
#include <string.h>

#include "base/statistics.h"
#include "convolve/extension.h"
#include "observation.h"

enum {
    NX = 60,
    NY = 44,
    PIXELS = NX * NY,
};

static float cut_values[4 * PIXELS], other[4 * PIXELS];

static vic_cut_kernel cut_short(const float *psf) {
    vic_cut_kernel cut = {{cut_values, 2 * NX, 2 * NY}, NX / 2 - 1, NY / 2 - 1};
    for (int i = 0; i < 4 * PIXELS; i++)
        cut_values[i] =
            abs(i % (2 * NX) - NX) <= cut.reach_x && abs(i / (2 * NX) - NY) <= cut.reach_y ? psf[i]
                                                                                           : 0;
    return cut;
}

static void convolve(const float *kernel, const float *in, float *out) {
    VIC_AUTO_PTR(vic_convolver) convolver = NULL;
    assert_ok(
        vic_convolver_create(NX, NY, (vic_kernel){kernel, 2 * NX, 2 * NY}, &convolver, &error));
    vic_convolve(convolver, in, out);
}

/* An upper bound, by the power method. No eigenvalue here is above 100. */
static double least_eigenvalue(const float *kernel) {
    VIC_AUTO float *vector = random_floats(PIXELS, 1);
    float image[PIXELS];
    double quotient = 0;
    for (int step = 0; step < 150; step++) {
        vic_multiply(vector, PIXELS, 1 / vic_rms(vector, PIXELS));
        convolve(kernel, vector, image);
        quotient = 0;
        for (int i = 0; i < PIXELS; i++) {
            quotient += vector[i] * image[i] / PIXELS;
            vector[i] -= image[i] / 50;
        }
    }
    return quotient;
}

static void the_extension_is_positive_and_keeps_the_known_lags(void **state) {
    (void)state;
    VIC_AUTO_PTR(observation) o = observation_create(NX, NY, 300, 1);
    assert_ok(vic_extend_kernel(cut_short(o->psf), other, &error));
    assert_below(least_eigenvalue(cut_values), -1);
    assert_above(least_eigenvalue(other), -1e-4);
    assert_below(relative_error(other, o->psf, 4 * PIXELS),
                 relative_error(cut_values, o->psf, 4 * PIXELS));
    for (int i = 0; i < 4 * PIXELS; i++)
        other[i] *= cut_values[i] != 0;
    assert_below(relative_error(other, cut_values, 4 * PIXELS), 0.05);
}

static void clean_stops_at_the_error_of_the_missing_lags(void **state) {
    (void)state;
    VIC_AUTO_PTR(observation) o = observation_create(NX, NY, 3000, 2);
    add_gaussian(o, 8, 9, 0, 1);
    add_gaussian(o, 50, 35, 0, 0.5);
    observe(o, 1e-5);
    vic_imitate_missing_lags(cut_short(o->psf), other);
    float missed[PIXELS];
    convolve(cut_values, o->sky, missed);
    for (int i = 0; i < PIXELS; i++)
        missed[i] -= o->dirty[i];
    o->problem.psf = cut_values;
    o->problem.psf_doubt = other;
    vic_outcome outcome = run_clean(o, default_settings(VIC_CLARK));
    assert_int_equal(outcome.stop_reason, VIC_STOP_NOISE);
    assert_between(outcome.noise / vic_rms(missed, PIXELS), 0.7, 1.4);
    assert_below(relative_error(o->problem.model, o->sky, PIXELS), 0.1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_extension_is_positive_and_keeps_the_known_lags),
        cmocka_unit_test(clean_stops_at_the_error_of_the_missing_lags),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
