/* Where a graph's values live: those whose lifetimes do not overlap share memory. */
#ifndef VIC_NET_PLAN_H
#define VIC_NET_PLAN_H

#include "net/graph.h"

/* In floats, for one item. The tokens and scalars keep their contents from run to run. */
typedef struct {
    size_t offset[VIC_MAX_NODES], size[VIC_MAX_NODES];
    size_t total;
} vic_memory_plan;

vic_memory_plan vic_plan_memory(const vic_graph *graph);

#endif
