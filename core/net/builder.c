#include "net/builder.h"

#include "base/numbers.h"

static vic_node_id append(vic_graph *graph, vic_node node) {
    graph->nodes[++graph->last] = node;
    return graph->last;
}

vic_node_id vic_add_input(vic_graph *graph, vic_tensor_shape shape) {
    return append(graph, (vic_node){.kind = VIC_NODE_INPUT, .shape = shape});
}

vic_node_id vic_add_filter(vic_graph *graph, vic_node_id in, vic_filter_options options) {
    vic_tensor_shape from = graph->nodes[in].shape;
    int stride = VIC_MAX(options.stride, 1);
    vic_node node = {
        .kind = VIC_NODE_FILTER,
        .shape = {VIC_CEIL_DIV(from.nx, stride), VIC_CEIL_DIV(from.ny, stride), options.channels,
                  false},
        .inputs = {in, options.modulation, options.add_to},
        .layer = {.shape = {from.channels, options.channels, VIC_MAX(options.side, 1), stride,
                            options.padding, options.shuffle_to != NULL},
                  .has_bias = options.bias,
                  .silu = options.silu,
                  .linear = options.side == 0,
                  .zeroed = options.zeroed},
    };
    if (options.shuffle_to) {
        node.shape = *options.shuffle_to;
        node.layer.shape.out_channels = 4 * node.shape.channels;
    }
    snprintf(node.layer.name, sizeof node.layer.name, "%s", options.name);
    return append(graph, node);
}

static vic_node_id normalise(vic_graph *graph, vic_node_id in) {
    return append(
        graph,
        (vic_node){.kind = VIC_NODE_NORMALISE, .shape = graph->nodes[in].shape, .inputs = {in}});
}

vic_node_id vic_add_tokens(vic_graph *graph, vic_node_id h) {
    if (!graph->tokens)
        return 0;
    return normalise(graph, FILTER(graph, graph->tokens, "token",
                                   .channels = graph->nodes[h].shape.channels, .bias = true));
}

vic_node_id vic_add_embedding(vic_graph *graph, int channels) {
    vic_node_id inner =
        FILTER(graph, graph->scalars, "embed1", .channels = channels, .bias = true, .silu = true);
    return FILTER(graph, inner, "embed2", .channels = channels, .bias = true, .silu = true);
}

vic_node_id vic_add_modulation(vic_graph *graph, const char *block, vic_node_id h,
                               vic_node_id embedding) {
    char name[2 * VIC_LAYER_NAME_SIZE];
    vic_node_id v =
        FILTER(graph, embedding, NAME(name, "%s.film", block),
               .channels = 2 * graph->nodes[h].shape.channels, .bias = true, .zeroed = true);
    graph->nodes[v].is_modulation = true;
    if (!graph->first_modulation)
        graph->first_modulation = v;
    return v;
}

vic_node_id vic_add_residual_block(vic_graph *graph, const char *block, vic_node_id h,
                                   vic_node_id embedding) {
    char name[2 * VIC_LAYER_NAME_SIZE];
    int width = graph->nodes[h].shape.channels;
    vic_node_id film = vic_add_modulation(graph, block, h, embedding);
    vic_node_id inner =
        FILTER(graph, h, NAME(name, "%s.conv1", block), .channels = width, .side = 3, .padding = 1,
               .bias = true, .silu = true, .modulation = film);
    return FILTER(graph, inner, NAME(name, "%s.conv2", block), .channels = width, .side = 3,
                  .padding = 1, .add_to = h, .zeroed = true);
}

vic_node_id vic_add_attention(vic_graph *graph, const char *block, vic_node_id h,
                              vic_node_id tokens) {
    char name[2 * VIC_LAYER_NAME_SIZE];
    int width = graph->nodes[h].shape.channels;
    vic_node_id pixels = normalise(graph, h);
    vic_node attention = {.kind = VIC_NODE_ATTEND, .shape = graph->nodes[h].shape};
    attention.inputs[0] = FILTER(graph, pixels, NAME(name, "%s.query", block), .channels = width);
    attention.inputs[1] =
        FILTER(graph, pixels, NAME(name, "%s.key_value", block), .channels = 2 * width);
    if (tokens)
        attention.inputs[2] = FILTER(graph, tokens, name, .channels = 2 * width);
    return FILTER(graph, append(graph, attention), NAME(name, "%s.out", block), .channels = width,
                  .add_to = h, .zeroed = true);
}

vic_node_id vic_add_up(vic_graph *graph, int level, vic_node_id h, vic_node_id skip) {
    char name[VIC_LAYER_NAME_SIZE];
    return FILTER(graph, h, NAME(name, "up.%d", level), .side = 1, .add_to = skip,
                  .shuffle_to = &graph->nodes[skip].shape);
}

vic_node_id vic_add_down(vic_graph *graph, int level, vic_node_id h, int channels) {
    char name[VIC_LAYER_NAME_SIZE];
    return FILTER(graph, h, NAME(name, "down.%d", level), .channels = channels, .side = 2,
                  .stride = 2);
}

void vic_build_graph(const vic_net_design *design, int nx, int ny, int token_count,
                     vic_graph *graph) {
    *graph = (vic_graph){0};
    if (design->recipe == VIC_RECIPE_PAPER)
        vic_build_paper(design, nx, ny, token_count, graph);
    else
        vic_build_general(nx, ny, token_count, graph);
}
