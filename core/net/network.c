#include "net/network.h"

#include "net/plan.h"

vic_status vic_network_init(vic_network *network, vic_device *device,
                            const vic_net_weights *weights, int nx, int ny, int most_items,
                            vic_error *error) {
    *network = (vic_network){.device = device};
    const vic_graph *graph = &network->graph;
    vic_build_unet(nx, ny, &network->graph);
    vic_memory_plan plan = vic_plan_memory(graph);
    vic_buffer *arena = vic_make_view(device, most_items, plan.total).buffer;
    if (!arena)
        return VIC_OUT_OF_MEMORY(error);

    for (vic_node_id v = 1; v <= graph->last; v++) {
        network->values[v] = (vic_view){arena, most_items * plan.offset[v], plan.size[v]};
        if (graph->nodes[v].kind != VIC_NODE_FILTER)
            continue;
        network->filters[v] = device->make_filter(device, &graph->nodes[v].layer.shape,
                                                  vic_net_filter_weights(weights, v),
                                                  vic_net_filter_bias(weights, v));
        if (!network->filters[v])
            return VIC_OUT_OF_MEMORY(error);
    }
    network->images = network->values[graph->images];
    network->tokens = network->values[graph->tokens];
    network->scalars = network->values[graph->scalars];
    network->output = network->values[graph->last];
    return VIC_OK;
}

static vic_tensor tensor(const vic_network *network, vic_node_id v) {
    return (vic_tensor){network->graph.nodes[v].shape, network->values[v]};
}

void vic_network_run(const vic_network *network, int batch) {
    vic_device *device = network->device;
    for (vic_node_id v = 1; v <= network->graph.last; v++) {
        const vic_node *node = &network->graph.nodes[v];
        vic_tensor in = tensor(network, node->inputs[0]), out = tensor(network, v);
        switch (node->kind) {
        case VIC_NODE_INPUT:
            break;
        case VIC_NODE_FILTER:
            device->filter(device, batch, network->filters[v],
                           &(vic_filter_operands){in, out, network->values[node->inputs[1]],
                                                  node->layer.silu, node->inputs[2] != 0});
            break;
        case VIC_NODE_NORMALISE:
            device->normalise(device, batch, in, out);
            break;
        case VIC_NODE_ATTEND:
            device->attend(device, batch,
                           &(vic_attention_operands){in, tensor(network, node->inputs[1]),
                                                     tensor(network, node->inputs[2]), out});
            break;
        }
    }
}
