/* Random tensors on the device under test, for comparing its operations with plain sums. */
#ifndef VIC_TESTS_TENSORS_H
#define VIC_TESTS_TENSORS_H

#include "net/graph.h"
#include "tests/support/backends.h"

enum {
    BATCH = 2
};

size_t index_of(vic_tensor_shape shape, int x, int y, int channel);

/* Random values for the whole batch, on the device and in `*host`, which the caller frees. */
vic_tensor random_tensor(vic_device *device, vic_tensor_shape shape, float **host);

/* For the whole batch, to the precision of a float; or of bf16, where that multiplies. */
void assert_holds(vic_device *device, vic_tensor tensor, const float *expected);
void assert_holds_products(vic_device *device, vic_tensor tensor, const float *expected);

#endif
