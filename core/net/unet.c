/* Levels at 1/2, 1/4, 1/8 and 1/16 of the image. No layer sees more than a window, so one set of
   weights serves every size. */
#include <stdio.h>

#include "device/step_formulas.h"
#include "net/graph.h"

enum {
    LEVELS = 3, /* above the middle */
    EMBEDDING = 128,
    OUTPUT_PLANES = 2,
};

static const int widths[LEVELS + 1] = {64, 96, 160, 192};
static const int encoder_blocks[LEVELS] = {1, 2, 1}, decoder_blocks[LEVELS] = {2, 2, 1};

typedef struct {
    const char *name;
    int channels;
    int side, stride, padding; /* a side of 0 is a linear layer */
    bool bias, silu;
    vic_node_id modulation, add_to;
    const vic_tensor_shape *shuffle_to;
} filter_options;

static vic_node_id append(vic_graph *graph, vic_node node) {
    graph->nodes[++graph->last] = node;
    return graph->last;
}

static vic_node_id input(vic_graph *graph, vic_tensor_shape shape) {
    return append(graph, (vic_node){.kind = VIC_NODE_INPUT, .shape = shape});
}

static vic_node_id filter(vic_graph *graph, vic_node_id in, filter_options options) {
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
                  .silu = options.silu},
    };
    if (options.shuffle_to) {
        node.shape = *options.shuffle_to;
        node.layer.shape.out_channels = 4 * node.shape.channels;
    }
    snprintf(node.layer.name, sizeof node.layer.name, "%s", options.name);
    return append(graph, node);
}

#define FILTER(graph, in, ...) filter(graph, in, (filter_options){.name = __VA_ARGS__})
#define NAME(buffer, ...) (snprintf(buffer, sizeof(buffer), __VA_ARGS__), buffer)

static vic_node_id normalise(vic_graph *graph, vic_node_id in) {
    return append(
        graph,
        (vic_node){.kind = VIC_NODE_NORMALISE, .shape = graph->nodes[in].shape, .inputs = {in}});
}

static vic_node_id residual_block(vic_graph *graph, const char *block, vic_node_id h,
                                  vic_node_id embedding) {
    char name[2 * VIC_LAYER_NAME_SIZE];
    int width = graph->nodes[h].shape.channels;
    vic_node_id film =
        FILTER(graph, embedding, NAME(name, "%s.film", block), .channels = 2 * width, .bias = true);
    vic_node_id inner =
        FILTER(graph, h, NAME(name, "%s.conv1", block), .channels = width, .side = 3, .padding = 1,
               .bias = true, .silu = true, .modulation = film);
    return FILTER(graph, inner, NAME(name, "%s.conv2", block), .channels = width, .side = 3,
                  .padding = 1, .add_to = h);
}

/* Cross-attention, through which the visibilities enter. */
static vic_node_id fusion(vic_graph *graph, vic_node_id h) {
    int width = graph->nodes[h].shape.channels;
    vic_node_id tokens =
        normalise(graph, FILTER(graph, graph->tokens, "token", .channels = width, .bias = true));
    vic_node_id pixels = normalise(graph, h);
    vic_node attention = {.kind = VIC_NODE_ATTEND, .shape = graph->nodes[h].shape};
    attention.inputs[0] = FILTER(graph, pixels, "fusion.query", .channels = width);
    attention.inputs[1] = FILTER(graph, pixels, "fusion.key_value", .channels = 2 * width);
    attention.inputs[2] = FILTER(graph, tokens, "fusion.key_value", .channels = 2 * width);
    return FILTER(graph, append(graph, attention), "fusion.out", .channels = width, .add_to = h);
}

void vic_build_unet(int nx, int ny, vic_graph *graph) {
    char name[VIC_LAYER_NAME_SIZE];
    *graph = (vic_graph){0};
    graph->images = input(graph, (vic_tensor_shape){nx, ny, VIC_IMAGE_FEATURES, true});
    graph->tokens = input(graph, (vic_tensor_shape){VIC_MAX_TOKENS, 1, VIC_TOKEN_FEATURES, false});
    graph->scalars = input(graph, (vic_tensor_shape){1, 1, VIC_SCALAR_FEATURES, false});

    vic_node_id e =
        FILTER(graph, graph->scalars, "embed1", .channels = EMBEDDING, .bias = true, .silu = true);
    e = FILTER(graph, e, "embed2", .channels = EMBEDDING, .bias = true, .silu = true);

    vic_node_id skips[LEVELS];
    vic_node_id h = FILTER(graph, graph->images, "stem", .channels = widths[0], .side = 4,
                           .stride = 2, .padding = 1, .bias = true);
    for (int level = 0; level < LEVELS; level++) {
        for (int block = 0; block < encoder_blocks[level]; block++)
            h = residual_block(graph, NAME(name, "encode.%d.%d", level, block), h, e);
        skips[level] = h;
        h = FILTER(graph, h, NAME(name, "down.%d", level), .channels = widths[level + 1], .side = 2,
                   .stride = 2);
    }
    h = residual_block(graph, "middle.0", h, e);
    h = residual_block(graph, "middle.1", fusion(graph, h), e);
    for (int level = LEVELS - 1; level >= 0; level--) {
        h = FILTER(graph, h, NAME(name, "up.%d", level), .add_to = skips[level],
                   .shuffle_to = &graph->nodes[skips[level]].shape);
        for (int block = 0; block < decoder_blocks[level]; block++)
            h = residual_block(graph, NAME(name, "decode.%d.%d", level, block), h, e);
    }
    FILTER(graph, h, "head", .side = 3, .padding = 1, .bias = true,
           .shuffle_to = &(vic_tensor_shape){nx, ny, OUTPUT_PLANES, true});
}
