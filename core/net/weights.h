/* A trained network, read from a safetensors file. */
#ifndef VIC_NET_WEIGHTS_H
#define VIC_NET_WEIGHTS_H

#include "base/error.h"
#include "base/memory.h"
#include "net/graph.h"

typedef struct vic_net_weights vic_net_weights;

/* Reads and checks `path`, or the weights built into the library if it is NULL. */
vic_status vic_net_weights_open(const char *path, vic_net_weights **weights, vic_error *error);
void vic_net_weights_free(vic_net_weights *weights);
VIC_DEFINE_AUTO(vic_net_weights)

/* The arrays of the graph's filter node, as make_filter takes them. They last as long as `weights`;
   the bias is NULL if the layer has none. */
const float *vic_net_filter_weights(const vic_net_weights *weights, vic_node_id node);
const float *vic_net_filter_bias(const vic_net_weights *weights, vic_node_id node);

#endif
