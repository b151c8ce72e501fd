/* Random tensors on the device under test, for comparing its operations with plain sums. */
#ifndef VIC_TESTS_TENSORS_H
#define VIC_TESTS_TENSORS_H

#include "device/device.h"
#include "net/graph.h"

enum {
    BATCH = 2
};

vic_device *device_under_test(void);

size_t index_of(vic_tensor_shape shape, int x, int y, int channel);

/* Random values for the whole batch, on the device and in `*host`, which the caller frees. */
vic_tensor random_tensor(vic_device *device, vic_tensor_shape shape, float **host);

/* For the whole batch, to the precision of the device's network operations. */
void assert_holds(vic_device *device, vic_tensor tensor, const float *expected);

#endif
