/* The backward pass: the graph's nodes in reverse. */
#include "net/network.h"

typedef struct {
    const vic_network *network;
    vic_device *device;
    int batch;
    bool begun[VIC_MAX_NODES]; /* whether a later node has written the value's gradient */
} pass;

/* Inside a residual block, where it has one use. */
static bool gradient_is_hidden(const vic_graph *graph, vic_node_id v) {
    return vic_is_hidden(graph, v) && graph->nodes[v].inputs[1];
}

static void through_normalise(pass *p, const vic_node *node, vic_view out_gradient) {
    const vic_network *network = p->network;
    vic_node_id in = node->inputs[0], modulation = node->inputs[1];
    if (!p->begun[in])
        vic_fill(p->device, p->batch, network->gradients[in], 0,
                 vic_tensor_floats(network->graph.nodes[in].shape));
    p->device->normalise_backward(p->device, p->batch,
                                  &(vic_normalise_backward_operands){
                                      .in = vic_network_tensor(network, in),
                                      .modulation = network->values[modulation],
                                      .out_gradient = out_gradient,
                                      .in_gradient = network->gradients[in],
                                      .modulation_gradient = network->gradients[modulation],
                                      .out_gradient_is_hidden = modulation,
                                  });
}

/* What the filter adds to needs no work: its gradient is the sum's, and lies in the same place. */
static void through_filter(pass *p, const vic_node *node, vic_node_id v) {
    const vic_network *network = p->network;
    vic_node_id in = node->inputs[0], modulation = node->inputs[1];
    p->device->filter_backward(
        p->device, p->batch, network->filters[v],
        &(vic_filter_backward_operands){
            .in = vic_network_tensor(network, in),
            .modulation = network->values[modulation],
            .out_gradient = {node->shape, network->gradients[v]},
            .seen_gradient = modulation ? network->seen_gradient : network->gradients[in],
            .accumulate = !modulation && p->begun[in],
            .before_silu = network->before_silu[v],
            .in_is_hidden = vic_is_hidden(&network->graph, in),
            .out_gradient_is_hidden = gradient_is_hidden(&network->graph, v),
            .seen_gradient_is_hidden = modulation || gradient_is_hidden(&network->graph, in),
        });
    if (modulation)
        through_normalise(p, node, network->seen_gradient);
}

static void through_attention(const pass *p, const vic_node *node, vic_node_id v) {
    const vic_network *network = p->network;
    const vic_node_id *in = node->inputs;
    p->device->attend_backward(
        p->device, p->batch,
        &(vic_attention_backward_operands){
            .forward = {vic_network_tensor(network, in[0]), vic_network_tensor(network, in[1]),
                        vic_network_tensor(network, in[2]), vic_network_tensor(network, v)},
            .out_gradient = network->gradients[v],
            .query_gradient = network->gradients[in[0]],
            .key_value_gradient = network->gradients[in[1]],
            .token_gradient = network->gradients[in[2]],
        });
}

void vic_network_backward(const vic_network *network, int batch) {
    pass p = {.network = network, .device = network->device, .batch = batch};
    for (vic_node_id v = network->graph.last; v >= 1; v--) {
        const vic_node *node = &network->graph.nodes[v];
        switch (node->kind) {
        case VIC_NODE_INPUT:
            break;
        case VIC_NODE_FILTER:
            through_filter(&p, node, v);
            break;
        case VIC_NODE_NORMALISE:
            through_normalise(&p, node, network->gradients[v]);
            break;
        case VIC_NODE_ATTEND:
            through_attention(&p, node, v);
            break;
        }
        for (size_t k = 0; k < VIC_COUNT(node->inputs); k++)
            p.begun[node->inputs[k]] = true;
    }
}
