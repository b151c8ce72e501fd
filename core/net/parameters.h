/* A network's learned arrays, as they lie in one flat block of floats. */
#ifndef VIC_NET_PARAMETERS_H
#define VIC_NET_PARAMETERS_H

#include "net/graph.h"

/* A matrix of rows x columns. A filter has a row for each output channel; a bias is one column. */
typedef struct {
    char name[VIC_LAYER_NAME_SIZE + sizeof ".weight"]; /* as in the file: "middle.0.conv1.weight" */
    size_t offset;
    int rows, columns;
    bool is_bias;
    vic_node_id node; /* the first that uses it */
} vic_weight_array;

/* A layer that is used twice has its arrays once. Each starts at a multiple of 16 floats, and the
   gaps hold zeros. The list is the same for every image size. */
typedef struct {
    vic_weight_array arrays[2 * VIC_MAX_NODES];
    int count;
    size_t floats; /* of the whole block */
    /* Where each filter node's arrays start. */
    size_t weight_offset[VIC_MAX_NODES], bias_offset[VIC_MAX_NODES];
} vic_parameter_list;

void vic_list_parameters(const vic_graph *graph, vic_parameter_list *list);

#endif
