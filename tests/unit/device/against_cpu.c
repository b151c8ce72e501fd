/* Whole jobs on the GPU, against the same on the CPU. */
#include "tests/support/testing.h"

#include <stdlib.h>

#include "base/statistics.h"
#include "diffusion/solve.h"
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
    PASSES = 3, /* rehearsed, recorded and replayed */
    TOKENS = 7,
};

static void fill_inputs(const vic_network *network, int items) {
    for (vic_node_id v = 1; network->graph.nodes[v].kind == VIC_NODE_INPUT; v++)
        for (int item = 0; item < items; item++) {
            size_t count = vic_tensor_floats(network->graph.nodes[v].shape);
            VIC_AUTO float *values = random_floats(count, items * v + item);
            vic_upload(network->device, vic_item_view(network->values[v], item), values, count);
        }
}

/* The caller frees them. */
static float *fetch(vic_device *device, vic_view view, size_t count) {
    float *values = VIC_NEW(float, count);
    vic_download(device, values, view, count);
    assert_ok(device->finish(device, &error));
    return values;
}

/* Noise is added, since layers that start at zero would hide the others. */
static vic_net_weights *random_weights(vic_net_design design) {
    vic_net_weights *weights = NULL;
    assert_ok(vic_net_weights_create(&design, 1, &weights, &error));
    VIC_AUTO float *noise = random_floats(weights->parameters.floats, 1);
    for (size_t i = 0; i < weights->parameters.floats; i++)
        weights->values[i] += 0.02f * noise[i];
    return weights;
}

static float *output_on(vic_device *device, const vic_net_weights *weights, vic_net_size size) {
    VIC_AUTO vic_network *network = VIC_NEW(vic_network, 1);
    assert_ok(vic_network_init(network, device, weights, size, &error));
    fill_inputs(network, 1);
    vic_network_run(network, 1);
    return fetch(device, network->output, (size_t)2 * size.nx * size.ny);
}

/* The size decides how the GPU shares out a filter's work. */
static void networks_agree_at_small_large_and_ragged_sizes(void **state) {
    (void)state;
    VIC_AUTO_PTR(vic_net_weights) weights = random_weights((vic_net_design){0});
    VIC_AUTO_PTR(vic_device) cpu = vic_cpu_device_create();
    static const int sides[][2] = {{2, 2}, {128, 128}, {250, 198}, {1402, 1190}};
    for (size_t k = 0; k < VIC_COUNT(sides); k++) {
        vic_net_size size = {sides[k][0], sides[k][1], TOKENS, 1};
        VIC_AUTO float *expected = output_on(cpu, weights, size);
        VIC_AUTO float *found = output_on(shared_gpu(), weights, size);
        assert_below(relative_error(found, expected, (size_t)2 * size.nx * size.ny), 0.02);
    }
}

typedef struct {
    const vic_network *network;
    size_t items;
} passage;

static void pass_both_ways(const void *context) {
    const passage *p = context;
    vic_network_run(p->network, (int)p->items);
    vic_copy(p->network->device, (int)p->items, p->network->output_gradient, p->network->output,
             p->network->output.stride);
    vic_network_backward(p->network, (int)p->items);
}

/* Of half the output's squares. */
static float *gradients_on(vic_device *device, const vic_net_weights *weights, vic_net_size size) {
    VIC_AUTO vic_trainable *trainable = VIC_NEW(vic_trainable, 1);
    VIC_AUTO vic_network *network = VIC_NEW(vic_network, 1);
    assert_ok(vic_trainable_init(trainable, device, weights, &error));
    assert_ok(vic_network_init_trainable(network, trainable, size, true, &error));
    fill_inputs(network, size.most_items);
    passage context = {network, size.most_items};
    for (int pass = 0; pass < PASSES; pass++)
        device->repeat(device, pass_both_ways, &context, sizeof context);
    return fetch(device, trainable->gradients, weights->parameters.floats);
}

static void check_gradients(vic_net_design design, vic_net_size size) {
    VIC_AUTO_PTR(vic_net_weights) weights = random_weights(design);
    const vic_parameter_list *list = &weights->parameters;
    VIC_AUTO_PTR(vic_device) cpu = vic_cpu_device_create();
    VIC_AUTO_PTR(vic_device) gpu = device_under_test();
    VIC_AUTO float *expected = gradients_on(cpu, weights, size);
    VIC_AUTO float *found = gradients_on(gpu, weights, size);
    for (const vic_weight_array *a = list->arrays; a < list->arrays + list->count; a++) {
        double miss =
            relative_error(found + a->offset, expected + a->offset, (size_t)a->rows * a->columns);
        if (!(miss < 0.05))
            fail_now("the gradient of %s is off by %g", a->name, miss);
    }
}

static void gradients_agree_in_every_array(void **state) {
    (void)state;
    const vic_net_size small = {48, 32, TOKENS, 2}, large = {112, 80, TOKENS, 24};
    check_gradients((vic_net_design){.recipe = VIC_RECIPE_GENERAL}, small);
    check_gradients((vic_net_design){.recipe = VIC_RECIPE_GENERAL}, large);
    check_gradients((vic_net_design){.recipe = VIC_RECIPE_PAPER, .width = 16}, small);
    check_gradients((vic_net_design){.recipe = VIC_RECIPE_PAPER, .width = 96}, small);
}

enum {
    SYSTEMS = 2,
    ITERATIONS = 5,
};

/* Gives each system's solution, its response, and the PSF's convolution of the right-hand side. */
static float *solution_on(vic_device *device, int nx, int ny) {
    size_t pixels = (size_t)nx * ny;
    VIC_AUTO float *psf = random_floats(4 * pixels, 1);
    VIC_AUTO float *given = random_floats(2 * pixels * SYSTEMS, 2);
    vic_multiply(psf, 4 * pixels, 0.3 / sqrt((double)pixels));
    psf[2 * pixels + nx] = 3;
    vic_solver solver;
    assert_true(vic_solver_init(
        &solver, device, device->make_convolver(device, nx, ny, (vic_kernel){psf, 2 * nx, 2 * ny}),
        pixels, SYSTEMS));
    vic_view s = vic_make_view(device, 2 * SYSTEMS, pixels), rhs = vic_view_from(s, SYSTEMS);
    vic_view found = vic_make_view(device, 3 * SYSTEMS, pixels);
    vic_upload(device, s, given, 2 * pixels * SYSTEMS);
    vic_solve(&solver, SYSTEMS, ITERATIONS, s, rhs, found, vic_view_from(found, SYSTEMS));
    vic_respond(&solver, SYSTEMS, rhs, vic_view_from(found, 2 * SYSTEMS));
    return fetch(device, found, 3 * pixels * SYSTEMS);
}

/* Each length of transform has kernels of its own, and the longest go to cuFFT. */
static void solves_agree_at_every_length(void **state) {
    (void)state;
    static const int sides[][2] = {{1, 1},     {64, 4096},  {4096, 33}, {65, 2048}, {2000, 128},
                                   {256, 513}, {1024, 129}, {512, 300}, {4098, 6}};
    for (size_t k = 0; k < VIC_COUNT(sides); k++) {
        VIC_AUTO_PTR(vic_device) cpu = vic_cpu_device_create();
        int nx = sides[k][0], ny = sides[k][1];
        VIC_AUTO float *expected = solution_on(cpu, nx, ny);
        VIC_AUTO float *found = solution_on(shared_gpu(), nx, ny);
        size_t count = (size_t)SYSTEMS * nx * ny;
        assert_below(relative_error(found + 2 * count, expected + 2 * count, count), 1e-6);
        assert_below(relative_error(found, expected, 2 * count), 1e-5);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_gpu_passes_its_self_test),
        cmocka_unit_test(a_faulty_gpu_does_not),
        cmocka_unit_test(a_failure_sticks),
        cmocka_unit_test(solves_agree_at_every_length),
        cmocka_unit_test(networks_agree_at_small_large_and_ragged_sizes),
        cmocka_unit_test(gradients_agree_in_every_array),
        cmocka_unit_test(images_agree_well_within_their_uncertainty),
    };
    return run_on_the_gpu(tests, VIC_COUNT(tests));
}
