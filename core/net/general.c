/* The U-Net of the `general` recipe, with levels at 1/2, 1/4, 1/8 and 1/16 of the image. No layer
   sees more than a window, so one set of weights serves every size. */
#include "device/step_formulas.h"
#include "net/builder.h"

enum {
    LEVELS = 3, /* above the middle */
    EMBEDDING = 128,
    OUTPUT_PLANES = 2,
};

static const int widths[LEVELS + 1] = {64, 96, 160, 192};
static const int encoder_blocks[LEVELS] = {1, 2, 1}, decoder_blocks[LEVELS] = {2, 2, 1};

void vic_build_general(int nx, int ny, int token_count, vic_graph *graph) {
    char name[VIC_LAYER_NAME_SIZE];
    graph->images = vic_add_input(graph, (vic_tensor_shape){nx, ny, VIC_IMAGE_FEATURES, true});
    graph->tokens =
        vic_add_input(graph, (vic_tensor_shape){token_count, 1, VIC_TOKEN_FEATURES, false});
    graph->scalars = vic_add_input(graph, (vic_tensor_shape){1, 1, VIC_SCALAR_FEATURES, false});
    vic_node_id e = vic_add_embedding(graph, EMBEDDING);

    vic_node_id skips[LEVELS];
    vic_node_id h = FILTER(graph, graph->images, "stem", .channels = widths[0], .side = 4,
                           .stride = 2, .padding = 1, .bias = true);
    for (int level = 0; level < LEVELS; level++) {
        for (int block = 0; block < encoder_blocks[level]; block++)
            h = vic_add_residual_block(graph, NAME(name, "encode.%d.%d", level, block), h, e);
        skips[level] = h;
        h = vic_add_down(graph, level, h, widths[level + 1]);
    }
    h = vic_add_residual_block(graph, "middle.0", h, e);
    h = vic_add_attention(graph, "fusion", h, vic_add_tokens(graph, h));
    h = vic_add_residual_block(graph, "middle.1", h, e);
    for (int level = LEVELS - 1; level >= 0; level--) {
        h = vic_add_up(graph, level, h, skips[level]);
        for (int block = 0; block < decoder_blocks[level]; block++)
            h = vic_add_residual_block(graph, NAME(name, "decode.%d.%d", level, block), h, e);
    }
    FILTER(graph, h, "head", .side = 3, .padding = 1, .bias = true, .zeroed = true,
           .shuffle_to = &(vic_tensor_shape){nx, ny, OUTPUT_PLANES, true});
}
