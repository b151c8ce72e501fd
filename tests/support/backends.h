/* Running the same tests on the CPU and on the GPU. */
#ifndef VIC_TESTS_BACKENDS_H
#define VIC_TESTS_BACKENDS_H

#include "device/device.h"

struct CMUnitTest;

/* These return the number of failures. Without a GPU, one skipped test stands for all of its own.
 */
int run_on_each_backend(const struct CMUnitTest *tests, size_t count);
int run_on_the_gpu(const struct CMUnitTest *tests, size_t count);

bool testing_the_gpu(void);

/* A new one, which the caller frees. */
vic_device *device_under_test(void);

/* One that lasts for all the tests; NULL while the CPU is tested. */
vic_device *shared_gpu(void);

#endif
