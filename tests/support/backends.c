#include "tests/support/backends.h"

#include "tests/support/testing.h"

#include <stdlib.h>

#include "gpu/gpu.h"

static vic_device *gpu;
static vic_error obstacle;

static void the_same_on_the_gpu(void **state) {
    (void)state;
    print_message("%s\n", obstacle.message);
    skip();
}

int run_on_the_gpu(const struct CMUnitTest *tests, size_t count) {
    if (vic_gpu_open(0, &gpu, &obstacle) != VIC_OK) {
        const struct CMUnitTest instead[] = {cmocka_unit_test(the_same_on_the_gpu)};
        return cmocka_run_group_tests(instead, NULL, NULL);
    }
    setenv("VICLEAN_SIMD", vic_simd_name(VIC_SIMD_LEVEL_BASE), 1); /* for_each_simd_level: once */
    print_message("On the GPU:\n");
    int failures = _cmocka_run_group_tests("gpu", tests, count, NULL, NULL);
    vic_device_free(vic_steal(&gpu));
    return failures;
}

int run_on_each_backend(const struct CMUnitTest *tests, size_t count) {
    int failures = _cmocka_run_group_tests("cpu", tests, count, NULL, NULL);
    return failures + run_on_the_gpu(tests, count);
}

bool testing_the_gpu(void) {
    return gpu;
}

vic_device *device_under_test(void) {
    if (!gpu)
        return vic_cpu_device_create();
    vic_device *device = NULL;
    assert_ok(vic_gpu_open(0, &device, &error));
    return device;
}

vic_device *shared_gpu(void) {
    return gpu;
}
