#include "tests/support/testing.h"

#include <stdlib.h>

#include "base/random.h"
#include "convolve/convolver.h"

static float kernel_at(vic_kernel kernel, int dx, int dy) {
    if (abs(dx) > (kernel.nx - 1) / 2 || abs(dy) > (kernel.ny - 1) / 2)
        return 0;
    return kernel.values[(kernel.ny / 2 + dy) * kernel.nx + kernel.nx / 2 + dx];
}

static void check_against_direct_sum(int nx, int ny, int kernel_nx, int kernel_ny) {
    VIC_AUTO float *image = random_floats(nx * ny, 1), *expected = VIC_NEW(float, nx * ny);
    VIC_AUTO float *values = random_floats(kernel_nx * kernel_ny, 2);
    vic_kernel kernel = {values, kernel_nx, kernel_ny};
    for (int out = 0; out < nx * ny; out++) {
        double sum = 0;
        for (int in = 0; in < nx * ny; in++) {
            int dx = out % nx - in % nx, dy = out / nx - in / nx;
            sum += image[in] * 0.5 * (kernel_at(kernel, dx, dy) + kernel_at(kernel, -dx, -dy));
        }
        expected[out] = sum;
    }
    VIC_AUTO_PTR(vic_convolver) convolver = NULL;
    assert_ok(vic_convolver_create(nx, ny, kernel, &convolver, &error));
    vic_convolve(convolver, image, image);
    assert_below(relative_error(image, expected, nx * ny), 2e-6);
}

static void check_many_shapes(void) {
    check_against_direct_sum(32, 32, 64, 64);
    check_against_direct_sum(2, 2, 4, 4);
    for (uint32_t trial = 0; trial < 25; trial++) {
        philox4x32_ctr_t bits = vic_random_bits((vic_random_key){.seed = 3}, trial);
        check_against_direct_sum(1 + bits.v[0] % 40, 1 + bits.v[1] % 40, 1 + bits.v[2] % 90,
                                 1 + bits.v[3] % 90);
    }
}

static void matches_a_direct_sum(void **state) {
    (void)state;
    for_each_simd_level(check_many_shapes);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(matches_a_direct_sum)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
