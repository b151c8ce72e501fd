#include "net/network.h"

#include <string.h>

#include "net/plan.h"

static bool place_values(vic_network *network, int items) {
    vic_memory_plan plan = vic_plan_memory(&network->graph);
    vic_buffer *arena = vic_make_view(network->device, items, plan.total).buffer;
    for (vic_node_id v = 1; v <= network->graph.last; v++)
        network->values[v] = (vic_view){arena, items * plan.offset[v], plan.size[v]};
    return arena;
}

static bool place_values_and_gradients(vic_network *network, int items) {
    const vic_graph *graph = &network->graph;
    vic_training_plan plan = vic_plan_training(graph);
    vic_buffer *arena = vic_make_view(network->device, items, plan.total).buffer;
    for (vic_node_id v = 1; v <= graph->last; v++) {
        size_t size = plan.gradients.size[v];
        network->values[v] = (vic_view){arena, items * plan.value[v], size};
        if (graph->nodes[v].kind != VIC_NODE_INPUT)
            network->gradients[v] = (vic_view){arena, items * plan.gradients.offset[v], size};
        if (graph->nodes[v].layer.silu)
            network->before_silu[v] = (vic_view){arena, items * plan.before_silu[v], size};
    }
    network->seen_gradient = (vic_view){arena, items * plan.seen, plan.seen_size};
    network->output_gradient = network->gradients[graph->last];
    return arena;
}

/* All but the filters. */
static vic_status lay_out(vic_network *network, vic_device *device, const vic_net_design *design,
                          vic_net_size size, bool backward, vic_error *error) {
    *network = (vic_network){.device = device};
    vic_graph *graph = &network->graph;
    vic_build_graph(design, size.nx, size.ny, size.token_count, graph);
    if (graph->tokens && (size.token_count < 1 || size.token_count > VIC_ATTENDED_TOKENS))
        return VIC_FAIL(error, VIC_BAD_PARAMETER, "the network takes 1 to %d tokens, not %d",
                        VIC_ATTENDED_TOKENS, size.token_count);
    if (!(backward ? place_values_and_gradients : place_values)(network, size.most_items))
        return VIC_OUT_OF_MEMORY(error);
    network->images = network->values[graph->images];
    network->tokens = network->values[graph->tokens];
    network->scalars = network->values[graph->scalars];
    network->output = network->values[graph->last];
    return VIC_OK;
}

vic_status vic_network_init(vic_network *network, vic_device *device,
                            const vic_net_weights *weights, vic_net_size size, vic_error *error) {
    VIC_TRY(lay_out(network, device, &weights->design, size, false, error));
    const vic_parameter_list *list = &weights->parameters;
    for (vic_node_id v = 1; v <= network->graph.last; v++) {
        const vic_layer *layer = &network->graph.nodes[v].layer;
        if (network->graph.nodes[v].kind != VIC_NODE_FILTER)
            continue;
        network->filters[v] =
            device->make_filter(device, &layer->shape, weights->values + list->weight_offset[v],
                                layer->has_bias ? weights->values + list->bias_offset[v] : NULL);
        if (!network->filters[v])
            return VIC_OUT_OF_MEMORY(error);
    }
    return VIC_OK;
}

static void run_node(const vic_network *network, int batch, vic_node_id v) {
    vic_device *device = network->device;
    const vic_graph *graph = &network->graph;
    const vic_node *node = &graph->nodes[v];
    vic_tensor in = vic_network_tensor(network, node->inputs[0]);
    vic_tensor second = vic_network_tensor(network, node->inputs[1]);
    vic_tensor third = vic_network_tensor(network, node->inputs[2]);
    vic_tensor out = vic_network_tensor(network, v);
    switch (node->kind) {
    case VIC_NODE_INPUT:
        break;
    case VIC_NODE_FILTER:
        device->filter(device, batch, network->filters[v],
                       &(vic_filter_operands){in, out, second.values, node->layer.silu,
                                              third.values, network->before_silu[v],
                                              vic_is_hidden(graph, node->inputs[0]),
                                              vic_is_hidden(graph, v)});
        break;
    case VIC_NODE_NORMALISE:
        device->normalise(device, batch, in, out);
        break;
    case VIC_NODE_ATTEND:
        device->attend(device, batch, &(vic_attention_operands){in, second, third, out});
        break;
    }
}

typedef struct {
    const vic_network *network;
    int batch, count;
    vic_node_id nodes[VIC_MAX_NODES];
} node_list;

static void run_listed_node(const void *context, int k) {
    const node_list *list = context;
    run_node(list->network, list->batch, list->nodes[k]);
}

/* Each is too small to keep a GPU busy. */
static void run_modulations(const vic_network *network, int batch) {
    node_list list = {.network = network, .batch = batch};
    for (vic_node_id v = 1; v <= network->graph.last; v++)
        if (network->graph.nodes[v].is_modulation)
            list.nodes[list.count++] = v;
    vic_side_by_side(network->device, list.count, run_listed_node, &list);
}

void vic_network_run(const vic_network *network, int batch) {
    for (vic_node_id v = 1; v <= network->graph.last; v++)
        if (v == network->graph.first_modulation)
            run_modulations(network, batch);
        else if (!network->graph.nodes[v].is_modulation)
            run_node(network, batch, v);
}

static vic_view at(vic_view block, size_t offset) {
    return (vic_view){block.buffer, block.offset + offset, 0};
}

static vic_filter *make_trainable_filter(const vic_trainable *t, const vic_layer *layer,
                                         vic_node_id v) {
    vic_filter_parameters parameters = {
        .weights = at(t->weights, t->parameters.weight_offset[v]),
        .weight_gradient = at(t->gradients, t->parameters.weight_offset[v]),
    };
    if (layer->has_bias) {
        parameters.bias = at(t->weights, t->parameters.bias_offset[v]);
        parameters.bias_gradient = at(t->gradients, t->parameters.bias_offset[v]);
    }
    return t->device->make_trainable_filter(t->device, &layer->shape, &parameters);
}

vic_status vic_trainable_init(vic_trainable *trainable, vic_device *device,
                              const vic_net_weights *start, vic_error *error) {
    size_t floats = start->parameters.floats;
    *trainable = (vic_trainable){
        .device = device,
        .design = start->design,
        .parameters = start->parameters,
        .weights = vic_make_view(device, 1, floats),
        .gradients = vic_make_view(device, 1, floats),
    };
    if (!trainable->weights.buffer || !trainable->gradients.buffer)
        return VIC_OUT_OF_MEMORY(error);
    vic_graph graph;
    vic_build_layers(&start->design, &graph);
    for (vic_node_id v = 1; v <= graph.last; v++) {
        if (graph.nodes[v].kind != VIC_NODE_FILTER)
            continue;
        trainable->filters[v] = make_trainable_filter(trainable, &graph.nodes[v].layer, v);
        if (!trainable->filters[v])
            return VIC_OUT_OF_MEMORY(error);
    }
    vic_upload(device, trainable->weights, start->values, floats);
    vic_fill(device, 1, trainable->gradients, 0, floats);
    vic_trainable_refresh(trainable);
    return VIC_OK;
}

static void refresh_node(const void *context, int v) {
    const vic_trainable *trainable = context;
    if (trainable->filters[v])
        trainable->device->refresh_filter(trainable->device, trainable->filters[v]);
}

void vic_trainable_refresh(const vic_trainable *trainable) {
    vic_side_by_side(trainable->device, VIC_MAX_NODES, refresh_node, trainable);
}

vic_status vic_network_init_trainable(vic_network *network, const vic_trainable *trainable,
                                      vic_net_size size, bool backward, vic_error *error) {
    if (backward && (size.nx % VIC_TRAINING_SIDE_MULTIPLE || size.ny % VIC_TRAINING_SIDE_MULTIPLE))
        return VIC_FAIL(error, VIC_BAD_PARAMETER,
                        "training needs sides that are multiples of %d, not %d x %d",
                        VIC_TRAINING_SIDE_MULTIPLE, size.nx, size.ny);
    VIC_TRY(lay_out(network, trainable->device, &trainable->design, size, backward, error));
    memcpy(network->filters, trainable->filters, sizeof network->filters);
    return VIC_OK;
}
