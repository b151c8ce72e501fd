#include "tests/support/testing.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "base/fft.h"
#include "base/quantity.h"
#include "base/random.h"
#include "base/statistics.h"

static void errors_stay_on_one_line(void **state) {
    (void)state;
    assert_refused(VIC_FAIL(&error, VIC_BAD_INPUT, "%s", "a\nb\033c"), VIC_BAD_INPUT, "a b c");
}

static void allocation_refuses_an_overflowing_size(void **state) {
    (void)state;
    assert_null(vic_alloc(SIZE_MAX / 2, 4));
}

static void quantities_parse_as_typed(void **state) {
    (void)state;
    const struct {
        const char *text;
        vic_quantity expected;
    } cases[] = {
        {"1arcsec", {4.84813681e-6, VIC_ANGLE}},
        {" 0.5 ArcSec ", {2.42406841e-6, VIC_ANGLE}},
        {"2µas", {9.69627362e-12, VIC_ANGLE}},
        {"5mJy/beam", {5e-3, VIC_FLUX}},
        {"5mjy", {5e-3, VIC_FLUX}},
        {"5MJy", {5e6, VIC_FLUX}},
        {"1.4ghz", {1.4e9, VIC_FREQUENCY}},
        {"24mlambda", {24e6, VIC_WAVELENGTHS}},
        {"-1e-3", {-1e-3, VIC_UNITLESS}},
    };
    vic_quantity parsed;
    for (size_t i = 0; i < VIC_COUNT(cases); i++) {
        assert_true(vic_parse_quantity(cases[i].text, &parsed));
        assert_int_equal(parsed.dimension, cases[i].expected.dimension);
        assert_near(parsed.value / cases[i].expected.value, 1, 1e-8);
    }
    const char *malformed[] = {"", "arcsec", "1 parsec", "nan", "1e999Jy", "1,5", "1deg/beam"};
    for (size_t i = 0; i < VIC_COUNT(malformed); i++)
        assert_false(vic_parse_quantity(malformed[i], &parsed));
}

static void quantities_print_in_a_fitting_unit(void **state) {
    (void)state;
    assert_string_equal(VIC_QUANTITY_TEXT(0.0015 * VIC_ARCSEC, VIC_ANGLE), "1.5 mas");
    assert_string_equal(VIC_QUANTITY_TEXT(-2e-5, VIC_FLUX), "-20 uJy");
    assert_string_equal(VIC_QUANTITY_TEXT(0, VIC_FLUX), "0 Jy");
}

static void normal_values_have_gaussian_statistics(void **state) {
    (void)state;
    size_t count = 200000;
    VIC_AUTO float *values = random_floats(count, 1);
    assert_near(vic_sum(values, count) / count, 0, 0.01);
    assert_near(vic_rms(values, count), 1, 0.01);
    for (size_t i = 0; i < count; i += 200)
        values[i] = 1e6f;
    assert_near(vic_robust_sigma(values, count), 1, 0.03);
    assert_near(vic_quantile(values, count, 0.1587), -1, 0.02);
}

static int compare_floats(const void *a, const void *b) {
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

static void quantiles_match_a_sort(void **state) {
    (void)state;
    for (size_t count = 1; count < 60; count++) {
        VIC_AUTO float *values = random_floats(count, count);
        float sorted[60];
        for (size_t i = 0; i < count; i++)
            sorted[i] = values[i] = roundf(3 * values[i]);
        qsort(sorted, count, sizeof *sorted, compare_floats);
        assert_true(vic_quantile(values, count, 0.3) == sorted[lround(0.3 * (count - 1))]);
    }
}

static void the_peak_reports_values_that_are_not_finite(void **state) {
    (void)state;
    assert_true(vic_peak((float[]){1, -3, 2}, 3) == 3);
    assert_true(isnan(vic_peak((float[]){1, NAN, 2}, 3)));
    assert_true(isnan(vic_peak((float[]){1, INFINITY, 2}, 3)));
}

static void reductions_match_plain_loops_on_any_number_of_threads(void **state) {
    (void)state;
    for (size_t count = 1; count < 1000000; count = 7 * count + 2) {
        VIC_AUTO float *values = random_floats(count, count);
        double sum = 0, squares = 0, peak = 0;
        for (size_t i = 0; i < count; i++) {
            sum += values[i];
            squares += (double)values[i] * values[i];
            peak = fmax(peak, fabsf(values[i]));
        }
        omp_set_num_threads(1);
        double alone = vic_sum(values, count);
        assert_near(alone, sum, 1e-9);
        omp_set_num_threads(3);
        assert_near(vic_sum(values, count), alone, 0);
        assert_near(vic_rms(values, count), sqrt(squares / (double)count), 1e-12);
        vic_multiply(values, count, -2);
        assert_near(vic_peak(values, count), 2 * peak, 0);
        assert_near(vic_sum(values, count), -2 * alone, 0);
        values[count / 2] = -INFINITY;
        assert_true(isnan(vic_peak(values, count)));
    }
}

static void the_forward_transform_has_a_negative_exponent(void **state) {
    (void)state;
    int length = vic_fft_good_length(33);
    assert_int_equal(length, 40);
    VIC_AUTO_PTR(vic_fft) fft = vic_fft_create(length, VIC_FFT_FORWARD);
    VIC_AUTO vic_complex *lines = VIC_NEW_ZEROED(vic_complex, 2 * length);
    lines[1].re = 1;
    vic_fft_run(fft, lines, lines + length);
    assert_near(lines[length + 10].im, -1, 1e-6);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(errors_stay_on_one_line),
        cmocka_unit_test(allocation_refuses_an_overflowing_size),
        cmocka_unit_test(quantities_parse_as_typed),
        cmocka_unit_test(quantities_print_in_a_fitting_unit),
        cmocka_unit_test(normal_values_have_gaussian_statistics),
        cmocka_unit_test(quantiles_match_a_sort),
        cmocka_unit_test(the_peak_reports_values_that_are_not_finite),
        cmocka_unit_test(reductions_match_plain_loops_on_any_number_of_threads),
        cmocka_unit_test(the_forward_transform_has_a_negative_exponent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
