/* Whole jobs on the GPU, against the same on the CPU. */
#include "tests/support/testing.h"

#include <stdlib.h>

#include "base/statistics.h"
#include "diffusion/vicddpm.h"
#include "gpu/gpu.h"
#include "imager/imager.h"
#include "net/network.h"
#include "tests/support/backends.h"
#include "tests/support/simulated.h"

static void the_gpu_passes_its_self_test(void **state) {
    (void)state;
    VIC_AUTO_PTR(vic_device) device = device_under_test();
    assert_ok(vic_gpu_prove(device, &error));
}

static void blur_too_much(vic_device *device, int batch, int nx, int ny, int sigma, vic_view in,
                          vic_view out) {
    shared_gpu()->blur(device, batch, nx, ny, sigma + 1, in, out);
}

static void a_faulty_gpu_does_not(void **state) {
    (void)state;
    VIC_AUTO_PTR(vic_device) device = device_under_test();
    device->blur = blur_too_much;
    assert_refused(vic_gpu_prove(device, &error), VIC_NO_GPU, "its blur is off");
}

static void a_failure_sticks(void **state) {
    (void)state;
    VIC_AUTO_PTR(vic_device) device = device_under_test();
    vic_view x = vic_make_view(device, 1, 1);
    assert_null(device->make_buffer(device, (size_t)1 << 46));
    float value = 0;
    vic_fill(device, 1, x, 1, 1);
    vic_download(device, &value, x, 1);
    assert_true(isnan(value));
    assert_refused(device->finish(device, &error), VIC_TOO_LARGE, "memory");
}

enum {
    NX = 44,
    NY = 30,
    PIXELS = NX * NY,
    SAMPLES = 2,
};

/* A field that is wide enough for major cycles. */
static vic_images *image_on(vic_device *device) {
    vic_simulation_settings s = simulation_of("vla-d", "galaxy");
    s.geometry = (vic_geometry){NX, NY, 240 * VIC_ARCSEC, 240 * VIC_ARCSEC};
    s.frequency = 74e6;
    s.channels = 1;
    s.duration = 6 * 3600;
    s.integration = 1800;
    s.noise = 1e-4;
    VIC_AUTO_PTR(vic_visibilities) visibilities = observe(s);
    VIC_AUTO_PTR(vic_net_weights) network = NULL;
    assert_ok(vic_net_weights_open(NULL, &network, &error));
    vic_vicddpm_settings vicddpm = {
        .network = network, .steps = VIC_DEFAULT_MEAN_STEPS, .sample_count = SAMPLES};
    VIC_AUTO_PTR(vic_dataset) data = NULL;
    assert_ok(vic_dataset_of(visibilities, &data, &error));
    vic_imager_settings settings = {
        .geometry = s.geometry,
        .accuracy = 1e-4,
        .device = device,
        .deconvolver = vic_vicddpm_deconvolver(&vicddpm),
    };
    vic_images *images = NULL;
    assert_ok(vic_make_images(data, &settings, NULL, &images, &error));
    return images;
}

static void images_agree_well_within_their_uncertainty(void **state) {
    (void)state;
    VIC_AUTO_PTR(vic_images) expected = image_on(NULL);
    VIC_AUTO_PTR(vic_images) found = image_on(shared_gpu());
    double uncertainty = vic_rms(expected->std, PIXELS) / vic_rms(expected->model, PIXELS);
    assert_above(found->w_planes, 1);
    assert_below(relative_error(found->dirty, expected->dirty, PIXELS), 1e-5);
    assert_below(relative_error(found->psf, expected->psf, PIXELS), 1e-5);
    assert_below(relative_error(found->model, expected->model, PIXELS), 0.2 * uncertainty);
    assert_below(relative_error(found->std, expected->std, PIXELS), 0.2);
    assert_below(relative_error(found->samples, expected->samples, (size_t)SAMPLES * PIXELS),
                 0.2 * uncertainty);
    assert_near(found->chi_squared, expected->chi_squared, 0.01);

    VIC_AUTO_PTR(vic_images) again = image_on(shared_gpu());
    assert_memory_equal(again->model, found->model, sizeof(float[PIXELS]));
    assert_memory_equal(again->samples, found->samples, sizeof(float[SAMPLES][PIXELS]));
}

enum {
    ITEMS = 2,
    PASSES = 3, /* rehearsed, recorded and replayed */
};

static void pass_both_ways(const void *context) {
    const vic_network *network = *(const vic_network *const *)context;
    vic_network_run(network, ITEMS);
    vic_copy(network->device, ITEMS, network->output_gradient, network->output,
             network->output.stride);
    vic_network_backward(network, ITEMS);
}

/* Of half the output's squares. The caller frees them. */
static float *gradients_on(vic_device *device, const vic_net_weights *weights) {
    VIC_AUTO vic_trainable *trainable = VIC_NEW(vic_trainable, 1);
    VIC_AUTO vic_network *network = VIC_NEW(vic_network, 1);
    assert_ok(vic_trainable_init(trainable, device, weights, &error));
    assert_ok(vic_network_init_trainable(network, trainable, (vic_net_size){48, 32, 7, ITEMS}, true,
                                         &error));
    for (vic_node_id v = 1; network->graph.nodes[v].kind == VIC_NODE_INPUT; v++)
        for (int item = 0; item < ITEMS; item++) {
            size_t count = vic_tensor_floats(network->graph.nodes[v].shape);
            VIC_AUTO float *values = random_floats(count, ITEMS * v + item);
            vic_upload(device, vic_item_view(network->values[v], item), values, count);
        }
    for (int pass = 0; pass < PASSES; pass++)
        device->repeat(device, pass_both_ways, &network, sizeof(void *));
    float *gradients = VIC_NEW(float, weights->parameters.floats);
    vic_download(device, gradients, trainable->gradients, weights->parameters.floats);
    assert_ok(device->finish(device, &error));
    return gradients;
}

/* Noise is added, since layers that start at zero would hide the gradients before them. */
static void check_gradients(vic_net_design design) {
    VIC_AUTO_PTR(vic_net_weights) weights = NULL;
    assert_ok(vic_net_weights_create(&design, 1, &weights, &error));
    const vic_parameter_list *list = &weights->parameters;
    VIC_AUTO float *noise = random_floats(list->floats, 1);
    for (size_t i = 0; i < list->floats; i++)
        weights->values[i] += 0.02f * noise[i];
    VIC_AUTO_PTR(vic_device) cpu = vic_cpu_device_create();
    VIC_AUTO_PTR(vic_device) gpu = device_under_test();
    VIC_AUTO float *expected = gradients_on(cpu, weights), *found = gradients_on(gpu, weights);
    for (const vic_weight_array *a = list->arrays; a < list->arrays + list->count; a++) {
        double miss =
            relative_error(found + a->offset, expected + a->offset, (size_t)a->rows * a->columns);
        if (!(miss < 0.05))
            fail_now("the gradient of %s is off by %g", a->name, miss);
    }
}

static void gradients_agree_in_every_array(void **state) {
    (void)state;
    check_gradients((vic_net_design){.recipe = VIC_RECIPE_GENERAL});
    check_gradients((vic_net_design){.recipe = VIC_RECIPE_PAPER, .width = 16});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_gpu_passes_its_self_test),
        cmocka_unit_test(a_faulty_gpu_does_not),
        cmocka_unit_test(a_failure_sticks),
        cmocka_unit_test(gradients_agree_in_every_array),
        cmocka_unit_test(images_agree_well_within_their_uncertainty),
    };
    return run_on_the_gpu(tests, VIC_COUNT(tests));
}
