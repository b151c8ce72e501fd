#include "net/plan.h"

#include "base/numbers.h"

/* A value and the sums that later take its place form one tenancy, under the first one's index. */
typedef struct {
    vic_node_id first[VIC_MAX_NODES];
    int begin[VIC_MAX_NODES], end[VIC_MAX_NODES];
    bool placed[VIC_MAX_NODES];
} tenancies;

static tenancies find_tenancies(const vic_graph *graph) {
    tenancies t = {0};
    for (vic_node_id v = 1; v <= graph->last; v++) {
        const vic_node *node = &graph->nodes[v];
        bool adds = node->kind == VIC_NODE_FILTER && node->inputs[2];
        t.first[v] = adds ? t.first[node->inputs[2]] : v;
        t.begin[v] = node->kind == VIC_NODE_INPUT ? 0
                     : node->is_modulation        ? graph->first_modulation
                                                  : v;
        t.end[t.first[v]] = v;
        for (size_t k = 0; k < VIC_COUNT(node->inputs); k++)
            t.end[t.first[node->inputs[k]]] = v;
    }
    t.end[graph->tokens] = t.end[graph->scalars] = graph->last;
    return t;
}

static size_t lowest_free_offset(const vic_memory_plan *plan, const tenancies *t, vic_node_id v) {
    size_t offset = 0;
    for (vic_node_id other = 1; other < VIC_MAX_NODES; other++) {
        size_t other_end = plan->offset[other] + plan->size[other];
        if (t->placed[other] && t->begin[other] <= t->end[v] && t->begin[v] <= t->end[other] &&
            plan->offset[other] < offset + plan->size[v] && offset < other_end) {
            offset = other_end;
            other = 0; /* the new place may clash with one already passed */
        }
    }
    return offset;
}

static size_t size_of(const vic_graph *graph, vic_node_id v) {
    return VIC_ROUND_UP(vic_tensor_floats(graph->nodes[v].shape), 16);
}

vic_memory_plan vic_plan_memory(const vic_graph *graph) {
    vic_memory_plan plan = {0};
    tenancies t = find_tenancies(graph);
    for (vic_node_id v = 1; v <= graph->last; v++)
        plan.size[v] = size_of(graph, v);
    for (;;) {
        vic_node_id largest = 0;
        for (vic_node_id v = 1; v <= graph->last; v++)
            if (t.first[v] == v && !t.placed[v] && plan.size[v] > plan.size[largest])
                largest = v;
        if (!largest)
            break;
        plan.offset[largest] = lowest_free_offset(&plan, &t, largest);
        plan.total = VIC_MAX(plan.total, plan.offset[largest] + plan.size[largest]);
        t.placed[largest] = true;
    }
    for (vic_node_id v = 1; v <= graph->last; v++)
        plan.offset[v] = plan.offset[t.first[v]];
    return plan;
}

static size_t claim(size_t *total, size_t size) {
    *total += size;
    return *total - size;
}

/* A gradient lives when its value would in a plain run, only backwards in time, so that plan serves
   the gradients too. It also makes a sum share its gradient with what was added to. */
vic_training_plan vic_plan_training(const vic_graph *graph) {
    vic_training_plan plan = {.gradients = vic_plan_memory(graph)};
    plan.total = plan.gradients.total;
    for (vic_node_id v = 1; v <= graph->last; v++) {
        const vic_node *node = &graph->nodes[v];
        plan.value[v] = claim(&plan.total, size_of(graph, v));
        if (node->layer.silu)
            plan.before_silu[v] = claim(&plan.total, size_of(graph, v));
        if (node->kind == VIC_NODE_FILTER && node->inputs[1])
            plan.seen_size = VIC_MAX(plan.seen_size, size_of(graph, node->inputs[0]));
    }
    plan.seen = claim(&plan.total, plan.seen_size);
    return plan;
}
