#include "net/weights.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "net/safetensors.h"

#define FORMAT_VERSION "1"

/* Built in, so that the library needs no search for its weights, wherever it is put. */
__asm__(".pushsection .rodata\n"
        ".balign 64\n"
        "shipped_begin: .incbin \"share/general.safetensors\"\n"
        "shipped_end:\n"
        ".popsection");
extern const char shipped_begin[] __attribute__((visibility("hidden")));
extern const char shipped_end[] __attribute__((visibility("hidden")));

struct vic_net_weights {
    float *values; /* one flat block */
    const float *filter[VIC_MAX_NODES], *bias[VIC_MAX_NODES];
};

/* A file with no metadata, as PyTorch saves one, is taken to be of this version and recipe. */
static vic_status check_metadata(const vic_safetensors *file, const char *path, vic_error *error) {
    const char *version = vic_safetensors_metadata(file, "viclean_format");
    const char *recipe = vic_safetensors_metadata(file, "recipe");
    const char *checksum = vic_safetensors_metadata(file, "crc32");
    if (version && strcmp(version, FORMAT_VERSION) != 0)
        return VIC_FAIL(error, VIC_BAD_INPUT,
                        "%s is in weights format %s, and this viclean reads format " FORMAT_VERSION,
                        path, version);
    if (recipe && strcmp(recipe, "general") != 0)
        return VIC_FAIL(error, VIC_BAD_INPUT,
                        "%s is of the recipe \"%s\", and this viclean knows only \"general\"", path,
                        recipe);
    if (checksum && strtoul(checksum, NULL, 16) != vic_safetensors_checksum(file))
        return VIC_FAIL(error, VIC_BAD_INPUT, "%s is damaged: its checksum does not match", path);
    return VIC_OK;
}

/* Reads one array to `*next`, and moves that on. */
static vic_status read_array(const vic_safetensors *file, const vic_layer *layer, const char *part,
                             size_t count, float **next, vic_error *error) {
    char name[2 * VIC_LAYER_NAME_SIZE];
    snprintf(name, sizeof name, "%s.%s", layer->name, part);
    VIC_TRY(vic_safetensors_read(file, name, layer->shape.out_channels, count, *next, error));
    *next += count;
    return VIC_OK;
}

static vic_status read_layers(const vic_safetensors *file, vic_net_weights *weights,
                              vic_error *error) {
    vic_graph graph;
    vic_build_unet(2, 2, &graph); /* the layers are the same for every size */
    size_t total = 0;
    for (vic_node_id v = 1; v <= graph.last; v++)
        total +=
            vic_weight_count(graph.nodes[v].layer.shape) + graph.nodes[v].layer.shape.out_channels;
    float *next = weights->values = VIC_NEW(float, total);
    if (!next)
        return VIC_OUT_OF_MEMORY(error);

    for (vic_node_id v = 1; v <= graph.last; v++) {
        const vic_layer *layer = &graph.nodes[v].layer;
        if (graph.nodes[v].kind != VIC_NODE_FILTER)
            continue;
        weights->filter[v] = next;
        VIC_TRY(read_array(file, layer, "weight", vic_weight_count(layer->shape), &next, error));
        if (layer->has_bias) {
            weights->bias[v] = next;
            VIC_TRY(read_array(file, layer, "bias", layer->shape.out_channels, &next, error));
        }
    }
    return VIC_OK;
}

vic_status vic_net_weights_open(const char *path, vic_net_weights **weights, vic_error *error) {
    VIC_AUTO_PTR(vic_safetensors) file = NULL;
    if (path) {
        VIC_TRY(vic_safetensors_open(path, &file, error));
        VIC_TRY(check_metadata(file, path, error));
    } else {
        size_t size = (uintptr_t)shipped_end - (uintptr_t)shipped_begin;
        VIC_TRY(vic_safetensors_parse("the built-in network", shipped_begin, size, &file, error));
    }
    VIC_AUTO_PTR(vic_net_weights) made = VIC_NEW_ZEROED(vic_net_weights, 1);
    if (!made)
        return VIC_OUT_OF_MEMORY(error);
    VIC_TRY(read_layers(file, made, error));
    *weights = vic_steal(&made);
    return VIC_OK;
}

void vic_net_weights_free(vic_net_weights *weights) {
    if (weights)
        free(weights->values);
    free(weights);
}

const float *vic_net_filter_weights(const vic_net_weights *weights, vic_node_id node) {
    return weights->filter[node];
}

const float *vic_net_filter_bias(const vic_net_weights *weights, vic_node_id node) {
    return weights->bias[node];
}
