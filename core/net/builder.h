/* The pieces from which the recipes' graphs are put together. Private to this folder. */
#ifndef VIC_NET_BUILDER_H
#define VIC_NET_BUILDER_H

#include <stdio.h>

#include "net/graph.h"

typedef struct {
    const char *name;
    int channels;
    int side, stride, padding; /* a side of 0 is a linear layer */
    bool bias, silu, zeroed;
    vic_node_id modulation, add_to;
    const vic_tensor_shape *shuffle_to;
} vic_filter_options;

vic_node_id vic_add_input(vic_graph *graph, vic_tensor_shape shape);
vic_node_id vic_add_filter(vic_graph *graph, vic_node_id in, vic_filter_options options);

/* The graph's tokens, made as wide as `h` and normalised; 0 if it has none. */
vic_node_id vic_add_tokens(vic_graph *graph, vic_node_id h);

/* Two layers on the graph's scalars. */
vic_node_id vic_add_embedding(vic_graph *graph, int channels);

/* The scales and shifts for `h`, from the embedding. */
vic_node_id vic_add_modulation(vic_graph *graph, const char *block, vic_node_id h,
                               vic_node_id embedding);

/* These add to `h`. The keys and values of an attention are a window's pixels and `tokens`, which
   may be 0. */
vic_node_id vic_add_residual_block(vic_graph *graph, const char *block, vic_node_id h,
                                   vic_node_id embedding);
vic_node_id vic_add_attention(vic_graph *graph, const char *block, vic_node_id h,
                              vic_node_id tokens);

/* Doubles the size of `h`, and adds it to `skip`. */
vic_node_id vic_add_up(vic_graph *graph, int level, vic_node_id h, vic_node_id skip);
vic_node_id vic_add_down(vic_graph *graph, int level, vic_node_id h, int channels);

void vic_build_general(int nx, int ny, int token_count, vic_graph *graph);
void vic_build_paper(const vic_net_design *design, int nx, int ny, int token_count,
                     vic_graph *graph);

#define FILTER(graph, in, ...) vic_add_filter(graph, in, (vic_filter_options){.name = __VA_ARGS__})
#define NAME(buffer, ...) (snprintf(buffer, sizeof(buffer), __VA_ARGS__), buffer)

#endif
