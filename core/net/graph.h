/* A network as a static list of operations, each of which makes one new value. */
#ifndef VIC_NET_GRAPH_H
#define VIC_NET_GRAPH_H

#include "device/layers.h"

enum {
    VIC_MAX_NODES = 96,
    VIC_LAYER_NAME_SIZE = 48,
};

/* An index into the nodes of a graph, which also stands for the value made there; 0 is none. */
typedef int vic_node_id;

typedef enum {
    VIC_NODE_INPUT,
    VIC_NODE_FILTER,    /* inputs: the image, a modulation, something to add to */
    VIC_NODE_NORMALISE, /* input: the image */
    VIC_NODE_ATTEND,    /* inputs: queries, keys and values, those of the tokens */
} vic_node_kind;

/* Its weights are the arrays NAME.weight and, with a bias, NAME.bias. */
typedef struct {
    char name[VIC_LAYER_NAME_SIZE];
    vic_filter_shape shape;
    bool has_bias, silu;
} vic_layer;

typedef struct {
    vic_node_kind kind;
    vic_tensor_shape shape; /* of its value */
    vic_node_id inputs[3];
    vic_layer layer; /* of a filter */
} vic_node;

/* A value that a filter adds to has no later use, so the sum can take its place. */
typedef struct {
    vic_node nodes[VIC_MAX_NODES];
    int last; /* the output */
    vic_node_id images, tokens, scalars;
} vic_graph;

static inline size_t vic_weight_count(vic_filter_shape shape) {
    return (size_t)shape.out_channels * shape.in_channels * shape.side * shape.side;
}

/* The U-Net of the `general` recipe, for images of any even size. It takes the features of
   step_formulas.h, and gives two planes. */
void vic_build_unet(int nx, int ny, vic_graph *graph);

#endif
