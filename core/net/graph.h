/* A network as a static list of operations, each of which makes one new value. */
#ifndef VIC_NET_GRAPH_H
#define VIC_NET_GRAPH_H

#include "device/layers.h"

enum {
    VIC_MAX_NODES = 128,
    VIC_LAYER_NAME_SIZE = 48,
};

/* An index into the nodes of a graph, which also stands for the value made there; 0 is none. */
typedef int vic_node_id;

typedef enum {
    VIC_NODE_INPUT,
    VIC_NODE_FILTER,    /* inputs: the image, a modulation, something to add to */
    VIC_NODE_NORMALISE, /* input: the image */
    VIC_NODE_ATTEND,    /* inputs: queries, keys and values, those of the tokens if any */
} vic_node_kind;

/* Its weights are the arrays NAME.weight and, with a bias, NAME.bias. */
typedef struct {
    char name[VIC_LAYER_NAME_SIZE];
    vic_filter_shape shape;
    bool has_bias, silu;
    bool linear; /* its weights are stored as a matrix, with no y and x */
    bool zeroed; /* it starts training at zero */
} vic_layer;

typedef struct {
    vic_node_kind kind;
    vic_tensor_shape shape; /* of its value */
    vic_node_id inputs[3];
    vic_layer layer; /* of a filter */
    bool is_modulation;
} vic_node;

/* A value that a filter adds to has no later use, so the sum can take its place. A modulation, and
   each input of an attention, has one use. No filter both adds and has a silu, and what comes out
   of a silu is hidden, as layers.h has it. `tokens` is 0 in a network that takes none. */
typedef struct {
    vic_node nodes[VIC_MAX_NODES];
    int last; /* the output */
    vic_node_id images, tokens, scalars;
    vic_node_id first_modulation; /* the others need no later value, and are made along with it */
} vic_graph;

static inline bool vic_is_hidden(const vic_graph *graph, vic_node_id v) {
    return graph->nodes[v].layer.silu;
}

static inline size_t vic_weight_count(vic_filter_shape shape) {
    return (size_t)shape.out_channels * shape.in_channels * shape.side * shape.side;
}

static inline size_t vic_tensor_floats(vic_tensor_shape shape) {
    return (size_t)shape.nx * shape.ny * shape.channels;
}

typedef enum {
    /* It takes the features of step_formulas.h, with VIC_MAX_TOKENS tokens, and gives two planes.
       The sides are even. */
    VIC_RECIPE_GENERAL,
    /* VIC-DDPM as published, for any size. It gives one plane, the noise in x_t, and takes:
       - images: the plane x_t, then that of the dirty image unless `no_dirty_image`;
       - tokens, unless `no_visibilities`: [1 to VIC_ATTENDED_TOKENS][VIC_PAPER_TOKEN_FEATURES],
         each the mean over its group of the embedding of (u, v), Re V and Im V;
       - scalars: the VIC_PAPER_TIME_FEATURES sines and cosines of the timestep. */
    VIC_RECIPE_PAPER,
} vic_recipe;

enum {
    VIC_PAPER_TOKEN_FEATURES = 22 + 2,
    VIC_PAPER_TIME_FEATURES = 64,
    VIC_PAPER_LEAST_WIDTH = VIC_CHANNEL_MULTIPLE, /* of which every width is a multiple */
    VIC_PAPER_MOST_WIDTH = 256,
};

/* Which network. All zeros is the `general` recipe, which has no options. */
typedef struct {
    vic_recipe recipe;
    int width; /* channels at full resolution */
    bool no_dirty_image, no_visibilities;
} vic_net_design;

/* The design is a valid one (vic_net_check_design). */
void vic_build_graph(const vic_net_design *design, int nx, int ny, int token_count,
                     vic_graph *graph);

/* For its nodes' layers alone, which are the same for every size. */
static inline void vic_build_layers(const vic_net_design *design, vic_graph *graph) {
    vic_build_graph(design, 2, 2, 1, graph);
}

#endif
