#include "base/fft.h"

#include <fftw3.h>
#include <stdbool.h>
#include <string.h>

#include "tests/support/testing.h"

enum {
    LENGTH = 4096
};

static bool has_threads(vic_fft *plan) {
    VIC_AUTO char *steps = fftwf_sprint_plan(plan);
    return strstr(steps, "-thr") != NULL;
}

static void the_hosts_threads_are_neither_used_nor_changed(void **state) {
    (void)state;
    if (strverscmp(fftwf_version, "fftw-3.3.9") < 0)
        skip();
    VIC_AUTO fftwf_complex *lines = VIC_NEW(fftwf_complex, 2 * LENGTH);
    fftwf_init_threads();
    fftwf_plan_with_nthreads(4);
    VIC_AUTO_PTR(vic_fft) ours = vic_fft_create(LENGTH, VIC_FFT_FORWARD);
    VIC_AUTO_PTR(vic_fft)
    hosts = fftwf_plan_dft_1d(LENGTH, lines, lines + LENGTH, FFTW_FORWARD, FFTW_ESTIMATE);
    assert_true(has_threads(hosts));
    assert_false(has_threads(ours));
}

static void threads_may_plan_at_once(void **state) {
    (void)state;
    int wrong = 0;
#pragma omp parallel for num_threads(4) reduction(+ : wrong)
    for (int length = 8; length <= 512; length += 8) {
        VIC_AUTO_PTR(vic_fft) fft = vic_fft_create(length, VIC_FFT_BACKWARD);
        VIC_AUTO vic_complex *lines = VIC_NEW_ZEROED(vic_complex, 2 * (size_t)length);
        lines[1].re = 1;
        vic_fft_run(fft, lines, lines + length);
        wrong += fabs(lines[length + 1].im - sin(2 * M_PI / length)) > 1e-6;
    }
    assert_int_equal(wrong, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_may_plan_at_once),
        cmocka_unit_test(the_hosts_threads_are_neither_used_nor_changed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
