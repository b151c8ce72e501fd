/* The U-Net of the `paper` recipe, with levels from the full image down to 1/16 of it. At the
   paper's 128 x 128 pixels the middle is one window, so its attention sees the whole image.
   docs/network.md lists where this departs from the publication. */
#include "net/builder.h"

enum {
    LEVELS = 4, /* above the middle */
    BLOCKS = 2,
};

static const int multiples[LEVELS + 1] = {1, 1, 2, 2, 4};

_Static_assert(4 * VIC_PAPER_MOST_WIDTH <= VIC_MAX_NORMALISED_CHANNELS, "the middle is too wide");

static vic_node_id stage(vic_graph *graph, const char *half, int level, vic_node_id h,
                         vic_node_id embedding) {
    char name[VIC_LAYER_NAME_SIZE];
    for (int block = 0; block < BLOCKS; block++)
        h = vic_add_residual_block(graph, NAME(name, "%s.%d.%d", half, level, block), h, embedding);
    return h;
}

void vic_build_paper(const vic_net_design *design, int nx, int ny, int token_count,
                     vic_graph *graph) {
    int width = design->width, planes = design->no_dirty_image ? 1 : 2;
    graph->images = vic_add_input(graph, (vic_tensor_shape){nx, ny, planes, true});
    if (!design->no_visibilities)
        graph->tokens = vic_add_input(
            graph, (vic_tensor_shape){token_count, 1, VIC_PAPER_TOKEN_FEATURES, false});
    graph->scalars = vic_add_input(graph, (vic_tensor_shape){1, 1, VIC_PAPER_TIME_FEATURES, false});
    vic_node_id e = vic_add_embedding(graph, 4 * width);

    vic_node_id skips[LEVELS];
    vic_node_id h = FILTER(graph, graph->images, "stem", .channels = width, .side = 3, .padding = 1,
                           .bias = true);
    for (int level = 0; level < LEVELS; level++) {
        skips[level] = stage(graph, "encode", level, h, e);
        h = vic_add_down(graph, level, skips[level], multiples[level + 1] * width);
    }
    h = vic_add_residual_block(graph, "middle.0", stage(graph, "encode", LEVELS, h, e), e);
    h = vic_add_attention(graph, "attention", h, 0);
    h = vic_add_attention(graph, "fusion", h, vic_add_tokens(graph, h));
    h = stage(graph, "decode", LEVELS, vic_add_residual_block(graph, "middle.1", h, e), e);
    for (int level = LEVELS - 1; level >= 0; level--)
        h = stage(graph, "decode", level, vic_add_up(graph, level, h, skips[level]), e);
    vic_node_id film = vic_add_modulation(graph, "head", h, e);
    FILTER(graph, h, "head", .channels = 1, .side = 3, .padding = 1, .bias = true, .zeroed = true,
           .modulation = film);
}
