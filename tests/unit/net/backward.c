/* Whole networks in training: their gradients against finite differences of their forward pass. */
#include "tests/support/testing.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "base/statistics.h"
#include "net/network.h"

enum {
    ITEMS = 2
};

static const vic_net_design general = {.recipe = VIC_RECIPE_GENERAL};
static const vic_net_design paper = {.recipe = VIC_RECIPE_PAPER, .width = 16};
static const vic_net_design bare = {VIC_RECIPE_PAPER, 16, true, true};

/* The loss is the output times `pull`. */
typedef struct {
    vic_device *device;
    vic_net_weights *weights;
    vic_trainable trainable;
    vic_network network;
    size_t outputs;
    float *pull, *output, *gradients;
} rig;

static void rig_free(rig *r) {
    vic_device_free(r->device);
    vic_net_weights_free(r->weights);
    free(r->pull);
    free(r->output);
    free(r->gradients);
    free(r);
}
VIC_DEFINE_AUTO(rig)

static size_t count_of(const vic_weight_array *array) {
    return (size_t)array->rows * array->columns;
}

/* Layers that start at zero would hide the gradients of those before them. */
static vic_net_weights *lively_weights(const vic_net_design *design) {
    vic_net_weights *weights = NULL;
    if (design->recipe == VIC_RECIPE_GENERAL) {
        assert_ok(vic_net_weights_open(NULL, &weights, &error));
        return weights;
    }
    assert_ok(vic_net_weights_create(design, 1, &weights, &error));
    for (int k = 0; k < weights->parameters.count; k++) {
        const vic_weight_array *array = &weights->parameters.arrays[k];
        VIC_AUTO float *noise = random_floats(count_of(array), k);
        for (size_t i = 0; i < count_of(array); i++)
            weights->values[array->offset + i] +=
                noise[i] * (array->is_bias ? 0.1f : 0.5f / sqrtf(array->columns));
    }
    return weights;
}

static void feed(const vic_network *network) {
    const vic_graph *graph = &network->graph;
    for (vic_node_id v = 1; graph->nodes[v].kind == VIC_NODE_INPUT; v++)
        for (int item = 0; item < ITEMS; item++) {
            size_t count = vic_tensor_floats(graph->nodes[v].shape);
            VIC_AUTO float *values = random_floats(count, ITEMS * v + item);
            vic_upload(network->device, vic_item_view(network->values[v], item), values, count);
        }
}

static rig *make_rig(const vic_net_design *design, int nx, int ny) {
    rig *r = VIC_NEW_ZEROED(rig, 1);
    r->device = vic_cpu_device_create();
    r->weights = lively_weights(design);
    assert_ok(vic_trainable_init(&r->trainable, r->device, r->weights, &error));
    assert_ok(vic_network_init_trainable(&r->network, &r->trainable,
                                         (vic_net_size){nx, ny, 7, ITEMS}, true, &error));
    feed(&r->network);
    r->outputs = ITEMS * r->network.output.stride;
    r->pull = random_floats(r->outputs, 99);
    r->output = VIC_NEW(float, r->outputs);
    r->gradients = VIC_NEW(float, r->weights->parameters.floats);
    return r;
}

static double loss(const rig *r) {
    vic_network_run(&r->network, ITEMS);
    vic_download(r->device, r->output, r->network.output, r->outputs);
    double sum = 0;
    for (size_t i = 0; i < r->outputs; i++)
        sum += (double)r->output[i] * r->pull[i];
    return sum;
}

static void add_gradients(const rig *r) {
    vic_network_run(&r->network, ITEMS);
    vic_upload(r->device, r->network.output_gradient, r->pull, r->outputs);
    vic_network_backward(&r->network, ITEMS);
    vic_download(r->device, r->gradients, r->trainable.gradients, r->weights->parameters.floats);
}

static void move_array(const rig *r, const vic_weight_array *array, const float *direction,
                       float step) {
    const vic_parameter_list *list = &r->weights->parameters;
    VIC_AUTO float *moved = VIC_NEW(float, count_of(array));
    for (size_t i = 0; i < count_of(array); i++)
        moved[i] = r->weights->values[array->offset + i] + step * direction[i];
    vic_upload(r->device, (vic_view){r->trainable.weights.buffer, array->offset, 0}, moved,
               count_of(array));
    for (vic_node_id v = array->node; v <= r->network.graph.last; v++)
        if (r->trainable.filters[v] && list->weight_offset[v] == list->weight_offset[array->node])
            r->device->refresh_filter(r->device, r->trainable.filters[v]);
}

/* Along the gradient, where the slope stands clear of rounding, with each element's share
   scrambled, so that errors across the gradient count too. */
static void check_array(const rig *r, const vic_weight_array *array) {
    size_t count = count_of(array);
    const float *gradient = r->gradients + array->offset;
    double size = vic_rms(gradient, count) * sqrt(count), expected = 0;
    VIC_AUTO float *direction = VIC_NEW(float, count);
    for (size_t i = 0; i < count; i++) {
        direction[i] = (float)(gradient[i] / size * (0.25 + (double)(i * 7 % 11) / 7));
        expected += (double)direction[i] * gradient[i];
    }
    float step = fminf(0.02f, 0.5f / (float)size);
    move_array(r, array, direction, step);
    double above = loss(r);
    move_array(r, array, direction, -step);
    double measured = (above - loss(r)) / (2 * step);
    move_array(r, array, direction, 0);
    if (!(fabs(measured / expected - 1) < 0.01))
        fail_now("the slope along %s is %g, not %g", array->name, measured, expected);
}

static void check_gradients(const vic_net_design *design) {
    VIC_AUTO_PTR(rig) r = make_rig(design, 32, 16);
    add_gradients(r);
    for (int k = 0; k < r->weights->parameters.count; k++)
        check_array(r, &r->weights->parameters.arrays[k]);
}

static void every_array_of_general_matches_finite_differences(void **state) {
    (void)state;
    check_gradients(&general);
}

static void every_array_of_paper_matches_finite_differences(void **state) {
    (void)state;
    check_gradients(&paper);
}

static void gradients_are_the_same_on_any_number_of_threads(void **state) {
    (void)state;
    int threads = omp_get_max_threads();
    omp_set_num_threads(1);
    VIC_AUTO_PTR(rig) alone = make_rig(&paper, 80, 32);
    omp_set_num_threads(5);
    VIC_AUTO_PTR(rig) together = make_rig(&paper, 80, 32);
    omp_set_num_threads(threads);
    add_gradients(alone);
    add_gradients(together);
    assert_true(memcmp(alone->gradients, together->gradients,
                       alone->weights->parameters.floats * sizeof(float)) == 0);
}

static void a_second_pass_adds_the_same_again(void **state) {
    (void)state;
    VIC_AUTO_PTR(rig) r = make_rig(&bare, 16, 16);
    size_t floats = r->weights->parameters.floats;
    VIC_AUTO float *doubled = VIC_NEW(float, floats);
    add_gradients(r);
    for (size_t i = 0; i < floats; i++)
        doubled[i] = 2 * r->gradients[i];
    add_gradients(r);
    assert_below(relative_error(r->gradients, doubled, floats), 1e-7);
}

static void training_and_imaging_run_the_same_network(void **state) {
    (void)state;
    VIC_AUTO_PTR(rig) r = make_rig(&paper, 48, 16);
    VIC_AUTO vic_network *networks = VIC_NEW(vic_network, 2);
    VIC_AUTO float *output = VIC_NEW(float, r->outputs);
    vic_net_size size = {48, 16, 7, ITEMS};
    assert_ok(vic_network_init(networks, r->device, r->weights, size, &error));
    assert_ok(vic_network_init_trainable(networks + 1, &r->trainable, size, false, &error));
    loss(r);
    for (int k = 0; k < 2; k++) {
        feed(networks + k);
        vic_network_run(networks + k, ITEMS);
        vic_download(r->device, output, networks[k].output, r->outputs);
        assert_memory_equal(output, r->output, r->outputs * sizeof *output);
    }

    size.nx = 40;
    assert_refused(vic_network_init_trainable(networks, &r->trainable, size, true, &error),
                   VIC_BAD_PARAMETER, "multiples of 16");
    size.token_count = VIC_ATTENDED_TOKENS + 1;
    assert_refused(vic_network_init(networks, r->device, r->weights, size, &error),
                   VIC_BAD_PARAMETER, "tokens");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_array_of_general_matches_finite_differences),
        cmocka_unit_test(every_array_of_paper_matches_finite_differences),
        cmocka_unit_test(gradients_are_the_same_on_any_number_of_threads),
        cmocka_unit_test(a_second_pass_adds_the_same_again),
        cmocka_unit_test(training_and_imaging_run_the_same_network),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
