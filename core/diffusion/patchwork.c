#include "diffusion/patchwork.h"

enum {

    MARGIN = 32, /* that a patch sees beyond what it keeps, within its rectangle; the network's
                    results barely reach farther */
    LONGEST_SIDE = VIC_PATCH_SIDE - 2 * MARGIN, /* of what a patch keeps */
    LEAST_PIXELS = 384 * 384,
};

vic_status vic_patchwork_init(vic_patchwork *patchwork, vic_network *network, vic_device *device,
                              const vic_net_weights *weights, vic_net_size size, vic_error *error) {
    *patchwork = (vic_patchwork){size.nx, size.ny, .rectangle_count = 1,
                                 .rectangles = {{0, 0, size.nx, size.ny}}};
    size_t pixels = (size_t)size.nx * size.ny;
    if (pixels < LEAST_PIXELS || device->batch_pixels >= LEAST_PIXELS)
        return vic_network_init(network, device, weights, size, error);
    size.nx = VIC_MIN(size.nx, VIC_PATCH_SIDE);
    size.ny = VIC_MIN(size.ny, VIC_PATCH_SIDE);
    VIC_TRY(vic_network_init(network, device, weights, size, error));
    const vic_graph *graph = &network->graph;
    size_t outputs = graph->nodes[graph->last].shape.channels * pixels;
    patchwork->features =
        vic_make_view(device, 1, graph->nodes[graph->images].shape.channels * pixels);
    patchwork->output = vic_make_view(device, 1, outputs);
    if (!patchwork->features.buffer || !patchwork->output.buffer)
        return VIC_OUT_OF_MEMORY(error);
    vic_fill(device, 1, patchwork->output, 0, outputs);
    return VIC_OK;
}

bool vic_runs_in_patches(const vic_patchwork *p) {
    vic_rectangle r = p->rectangles[0];
    bool is_whole = r.right - r.left == p->nx && r.top - r.bottom == p->ny;
    return p->features.buffer && (!is_whole || VIC_MAX(p->nx, p->ny) > VIC_PATCH_SIDE);
}

/* The rows of `part`, as the items of a batch. */
static vic_view rows_of(vic_placed_view p, int plane, vic_rectangle part) {
    size_t nx = p.extent.right - p.extent.left, ny = p.extent.top - p.extent.bottom;
    size_t start = (plane * ny + part.bottom - p.extent.bottom) * nx + part.left - p.extent.left;
    return (vic_view){p.first.buffer, p.first.offset + start, nx};
}

void vic_copy_part(vic_device *device, vic_placed_view to, vic_placed_view from, int count,
                   vic_rectangle part) {
    for (int plane = 0; plane < count; plane++)
        vic_copy(device, part.top - part.bottom, rows_of(to, plane, part),
                 rows_of(from, plane, part), part.right - part.left);
}

static void run_patch(const vic_patchwork *patchwork, const vic_network *network,
                      vic_rectangle within, vic_rectangle kept) {
    vic_rectangle whole = {0, 0, patchwork->nx, patchwork->ny};
    vic_rectangle seen = {
        VIC_MAX(kept.left - MARGIN, within.left), VIC_MAX(kept.bottom - MARGIN, within.bottom),
        VIC_MIN(kept.right + MARGIN, within.right), VIC_MIN(kept.top + MARGIN, within.top)};
    /* Each value of a smaller graph fits in the place of the larger one's. */
    vic_network small = *network;
    vic_graph *graph = &small.graph;
    vic_build_graph(&(vic_net_design){.recipe = VIC_RECIPE_GENERAL}, seen.right - seen.left,
                    seen.top - seen.bottom, graph->nodes[graph->tokens].shape.nx, graph);
    vic_copy_part(small.device, (vic_placed_view){small.images, seen},
                  (vic_placed_view){patchwork->features, whole},
                  graph->nodes[graph->images].shape.channels, seen);
    vic_network_run(&small, 1);
    vic_copy_part(small.device, (vic_placed_view){patchwork->output, whole},
                  (vic_placed_view){small.output, seen}, graph->nodes[graph->last].shape.channels,
                  kept);
}

/* Edge `index` of the pieces, all of about one length, that a side is cut into. */
static int edge(int low, int high, int index) {
    int step = VIC_ROUND_UP(VIC_CEIL_DIV(high - low, VIC_CEIL_DIV(high - low, LONGEST_SIDE)), 16);
    return VIC_MIN(low + index * step, high);
}

void vic_patchwork_run(const vic_patchwork *patchwork, const vic_network *network) {
    for (int k = 0; k < patchwork->rectangle_count; k++) {
        vic_rectangle r = patchwork->rectangles[k];
        for (int j = 0; edge(r.bottom, r.top, j) < r.top; j++)
            for (int i = 0; edge(r.left, r.right, i) < r.right; i++)
                run_patch(patchwork, network, r,
                          (vic_rectangle){edge(r.left, r.right, i), edge(r.bottom, r.top, j),
                                          edge(r.left, r.right, i + 1),
                                          edge(r.bottom, r.top, j + 1)});
    }
}
