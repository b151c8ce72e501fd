#include "tests/support/tensors.h"

#include "tests/support/testing.h"

#define FLOAT_TOLERANCE 5e-6
#define BF16_TOLERANCE 6e-3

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

static double error_of(vic_device *device, vic_tensor tensor, const float *expected) {
    size_t count = BATCH * vic_tensor_floats(tensor.shape);
    VIC_AUTO float *values = VIC_NEW(float, count);
    vic_download(device, values, tensor.values, count);
    assert_ok(device->finish(device, &error));
    return relative_error(values, expected, count);
}

void assert_holds(vic_device *device, vic_tensor tensor, const float *expected) {
    assert_below(error_of(device, tensor, expected), FLOAT_TOLERANCE);
}

void assert_holds_products(vic_device *device, vic_tensor tensor, const float *expected) {
    assert_below(error_of(device, tensor, expected),
                 testing_the_gpu() ? BF16_TOLERANCE : FLOAT_TOLERANCE);
}
