#include "tests/support/tensors.h"

#include "tests/support/testing.h"

vic_device *device_under_test(void) {
    return vic_cpu_device_create();
}

size_t index_of(vic_tensor_shape shape, int x, int y, int channel) {
    size_t pixel = (size_t)y * shape.nx + x;
    return shape.planar ? (size_t)channel * shape.nx * shape.ny + pixel
                        : pixel * shape.channels + channel;
}

vic_tensor random_tensor(vic_device *device, vic_tensor_shape shape, float **host) {
    static uint64_t seed;
    size_t count = vic_tensor_floats(shape);
    vic_tensor tensor = {shape, vic_make_view(device, BATCH, count)};
    *host = random_floats(BATCH * count, ++seed);
    vic_upload(device, tensor.values, *host, BATCH * count);
    return tensor;
}

void assert_holds(vic_device *device, vic_tensor tensor, const float *expected) {
    size_t count = BATCH * vic_tensor_floats(tensor.shape);
    VIC_AUTO float *values = VIC_NEW(float, count);
    vic_download(device, values, tensor.values, count);
    assert_below(relative_error(values, expected, count), 5e-6);
}
