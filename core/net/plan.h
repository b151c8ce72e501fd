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

/* In training every value keeps a place of its own, as does what goes into each silu. */
typedef struct {
    vic_memory_plan gradients;
    size_t value[VIC_MAX_NODES], before_silu[VIC_MAX_NODES];
    size_t seen, seen_size; /* for the gradient of any modulated input */
    size_t total;
} vic_training_plan;

vic_training_plan vic_plan_training(const vic_graph *graph);

#endif
