#include "net/parameters.h"

#include <stdio.h>
#include <string.h>

#include "base/numbers.h"

static size_t find_or_add(vic_parameter_list *list, const vic_layer *layer, vic_node_id node,
                          bool is_bias) {
    int rows = layer->shape.out_channels;
    vic_weight_array array = {
        .offset = list->floats,
        .rows = rows,
        .columns = is_bias ? 1 : (int)(vic_weight_count(layer->shape) / rows),
        .is_bias = is_bias,
        .node = node,
    };
    snprintf(array.name, sizeof array.name, "%s.%s", layer->name, is_bias ? "bias" : "weight");
    for (int k = 0; k < list->count; k++)
        if (strcmp(list->arrays[k].name, array.name) == 0)
            return list->arrays[k].offset;
    list->arrays[list->count++] = array;
    list->floats += VIC_ROUND_UP((size_t)rows * array.columns, 16);
    return array.offset;
}

void vic_list_parameters(const vic_graph *graph, vic_parameter_list *list) {
    memset(list, 0, sizeof *list);
    for (vic_node_id v = 1; v <= graph->last; v++) {
        const vic_layer *layer = &graph->nodes[v].layer;
        if (graph->nodes[v].kind != VIC_NODE_FILTER)
            continue;
        list->weight_offset[v] = find_or_add(list, layer, v, false);
        if (layer->has_bias)
            list->bias_offset[v] = find_or_add(list, layer, v, true);
    }
}
