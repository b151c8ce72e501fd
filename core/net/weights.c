#include "net/weights.h"

#include <stdlib.h>
#include <string.h>

#include "base/random.h"

/* Built in, so that the library needs no search for its weights, wherever it is put. */
__asm__(".pushsection .rodata\n"
        ".balign 64\n"
        "shipped_begin: .incbin \"share/general.safetensors\"\n"
        "shipped_end:\n"
        ".popsection");
extern const char shipped_begin[] __attribute__((visibility("hidden")));
extern const char shipped_end[] __attribute__((visibility("hidden")));

static size_t count_of(const vic_weight_array *array) {
    return (size_t)array->rows * array->columns;
}

/* All but the values. NULL if out of memory. */
static vic_net_weights *describe(const vic_net_design *design, vic_graph *graph) {
    vic_net_weights *weights = VIC_NEW_ZEROED(vic_net_weights, 1);
    vic_build_layers(design, graph);
    if (weights) {
        weights->design = *design;
        vic_list_parameters(graph, &weights->parameters);
    }
    return weights;
}

static vic_status read_values(const vic_safetensors *file, vic_net_weights *weights,
                              vic_error *error) {
    const vic_parameter_list *list = &weights->parameters;
    const vic_weight_array *end = list->arrays + list->count;
    for (const vic_weight_array *array = list->arrays; array < end; array++)
        VIC_TRY(vic_safetensors_expect(file, array->name, array->rows, count_of(array), error));
    weights->values = VIC_NEW(float, list->floats);
    if (!weights->values)
        return VIC_OUT_OF_MEMORY(error);
    for (const vic_weight_array *array = list->arrays; array < end; array++) {
        size_t count = count_of(array), next = array + 1 < end ? array[1].offset : list->floats;
        float *values = weights->values + array->offset;
        VIC_TRY(vic_safetensors_read(file, array->name, array->rows, count, values, error));
        memset(values + count, 0, (next - array->offset - count) * sizeof *values);
    }
    return VIC_OK;
}

vic_status vic_net_weights_open(const char *path, vic_net_weights **weights, vic_error *error) {
    VIC_AUTO_PTR(vic_safetensors) file = NULL;
    vic_net_design design = {.recipe = VIC_RECIPE_GENERAL};
    if (path) {
        VIC_TRY(vic_safetensors_open(path, &file, error));
        VIC_TRY(vic_net_read_design(file, path, &design, error));
        VIC_TRY(vic_safetensors_verify(file, error));
    } else {
        size_t size = (uintptr_t)shipped_end - (uintptr_t)shipped_begin;
        VIC_TRY(vic_safetensors_parse("the built-in network", shipped_begin, size, &file, error));
    }
    vic_graph graph;
    VIC_AUTO_PTR(vic_net_weights) made = describe(&design, &graph);
    if (!made)
        return VIC_OUT_OF_MEMORY(error);
    VIC_TRY(read_values(file, made, error));
    *weights = vic_steal(&made);
    return VIC_OK;
}

static void draw_array(const vic_layer *layer, vic_random_key key, size_t count, float *values) {
    double bound = sqrt(layer->shape.out_channels / (double)vic_weight_count(layer->shape));
#pragma omp parallel for
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(bound * (2 * vic_random_uniform(key, i) - 1));
}

vic_status vic_net_weights_create(const vic_net_design *design, uint64_t seed,
                                  vic_net_weights **weights, vic_error *error) {
    VIC_TRY(vic_net_check_design(design, error));
    vic_graph graph;
    VIC_AUTO_PTR(vic_net_weights) made = describe(design, &graph);
    if (made)
        made->values = VIC_NEW_ZEROED(float, made->parameters.floats);
    if (!made || !made->values)
        return VIC_OUT_OF_MEMORY(error);
    for (int k = 0; k < made->parameters.count; k++) {
        const vic_weight_array *array = &made->parameters.arrays[k];
        const vic_layer *layer = &graph.nodes[array->node].layer;
        /* No run reaches this step, so training may draw its other numbers from the same seed. */
        vic_random_key key = {.seed = seed, .chain = k, .step = UINT32_MAX};
        if (!layer->zeroed)
            draw_array(layer, key, count_of(array), made->values + array->offset);
    }
    *weights = vic_steal(&made);
    return VIC_OK;
}

void vic_net_weights_free(vic_net_weights *weights) {
    if (weights)
        free(weights->values);
    free(weights);
}

/* In the shape that PyTorch gives it. */
static vic_named_array as_stored(const vic_weight_array *array, const vic_layer *layer,
                                 const float *block) {
    vic_named_array stored = {array->name, {array->rows}, block + array->offset, true};
    if (!array->is_bias) {
        stored.shape[1] = layer->shape.in_channels;
        stored.shape[2] = stored.shape[3] = layer->linear ? 0 : layer->shape.side;
    }
    return stored;
}

vic_status vic_net_weights_write(const vic_net_weights *weights, const vic_metadata *notes,
                                 size_t note_count, const char *path, vic_error *error) {
    const vic_parameter_list *list = &weights->parameters;
    vic_graph graph;
    vic_build_layers(&weights->design, &graph);
    vic_named_array arrays[VIC_COUNT(list->arrays)];
    for (int k = 0; k < list->count; k++)
        arrays[k] =
            as_stored(&list->arrays[k], &graph.nodes[list->arrays[k].node].layer, weights->values);

    vic_design_text design;
    vic_net_describe_design(&weights->design, &design);
    size_t count = design.count + note_count;
    VIC_AUTO vic_metadata *metadata = VIC_NEW(vic_metadata, count);
    if (!metadata)
        return VIC_OUT_OF_MEMORY(error);
    for (size_t k = 0; k < count; k++)
        metadata[k] = k < design.count ? design.entries[k] : notes[k - design.count];
    return vic_safetensors_write(path, arrays, list->count, metadata, count, error);
}
