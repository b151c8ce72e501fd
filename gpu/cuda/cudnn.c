/* Gradients of weights through cuDNN's backend graph API: a graph of one operation, run by the
   first engine that its heuristics offer which can be built and which repeats its results. */
#include <cudnn_graph.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/cuda/libraries.h"

typedef cudnnBackendDescriptor_t descriptor;

enum {
    X,
    W,
    Y,
    TENSORS,
};

enum {
    MOST_ENGINES = 64,
    MOST_DESCRIPTORS = 16 + 2 * 2 * MOST_ENGINES, /* an engine and a plan, from two heuristics */
    MOST_WORK_BYTES = 1 << 30,
};

static const int64_t tensor_ids[TENSORS] = {'x', 'w', 'y'};

typedef struct vic_convolution_plan {
    struct vic_convolution_plan *next;
    vic_card *card;
    vic_layer_size shape;
    descriptor runnable;
    int64_t work_bytes;
    int count;
    descriptor parts[MOST_DESCRIPTORS];
} plan;

static bool check(vic_card *card, cudnnStatus_t status, const char *call) {
    return status == CUDNN_STATUS_SUCCESS ||
           vic_card_fail(card, status == CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED, call,
                         cudnnGetErrorString(status));
}

#define CUDNN(card, function, ...) \
    (vic_card_works(card) && check(card, function(__VA_ARGS__), #function))

#define SET(card, target, name, type, count, values)                                             \
    (void)(vic_card_works(card) &&                                                               \
           check(card, cudnnBackendSetAttribute(target, name, CUDNN_TYPE_##type, count, values), \
                 #name))

static void release_handle(vic_card *card, void *handle) {
    (void)card;
    cudnnDestroy(handle);
}

static void release_plan(vic_card *card, void *object) {
    (void)card;
    plan *p = object;
    while (p->count)
        cudnnBackendDestroyDescriptor(p->parts[--p->count]);
    free(p);
}

static descriptor begin(plan *p, cudnnBackendDescriptorType_t type) {
    if (!CUDNN(p->card, cudnnBackendCreateDescriptor, type, &p->parts[p->count]))
        return NULL;
    return p->parts[p->count++];
}

static descriptor end(const plan *p, descriptor d) {
    (void)CUDNN(p->card, cudnnBackendFinalize, d);
    return d;
}

/* Sides are always given as item, channel, y, x; the strides put the channels innermost. */
static descriptor tensor(plan *p, int which, int64_t items, int64_t channels, int64_t ny,
                         int64_t nx) {
    const cudnnDataType_t type = CUDNN_DATA_BFLOAT16;
    const int64_t sides[] = {items, channels, ny, nx}, alignment = 16;
    const int64_t strides[] = {ny * nx * channels, 1, nx * channels, channels};
    descriptor d = begin(p, CUDNN_BACKEND_TENSOR_DESCRIPTOR);
    SET(p->card, d, CUDNN_ATTR_TENSOR_DATA_TYPE, DATA_TYPE, 1, &type);
    SET(p->card, d, CUDNN_ATTR_TENSOR_DIMENSIONS, INT64, 4, sides);
    SET(p->card, d, CUDNN_ATTR_TENSOR_STRIDES, INT64, 4, strides);
    SET(p->card, d, CUDNN_ATTR_TENSOR_UNIQUE_ID, INT64, 1, &tensor_ids[which]);
    SET(p->card, d, CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, INT64, 1, &alignment);
    return end(p, d);
}

static descriptor convolution(plan *p) {
    const cudnnDataType_t sums = CUDNN_DATA_FLOAT;
    const cudnnConvolutionMode_t mode = CUDNN_CROSS_CORRELATION;
    const int64_t axes = 2, ones[] = {1, 1};
    descriptor d = begin(p, CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR);
    SET(p->card, d, CUDNN_ATTR_CONVOLUTION_COMP_TYPE, DATA_TYPE, 1, &sums);
    SET(p->card, d, CUDNN_ATTR_CONVOLUTION_CONV_MODE, CONVOLUTION_MODE, 1, &mode);
    SET(p->card, d, CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, INT64, 1, &axes);
    SET(p->card, d, CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, INT64, axes, ones);
    SET(p->card, d, CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, INT64, axes, ones);
    SET(p->card, d, CUDNN_ATTR_CONVOLUTION_DILATIONS, INT64, axes, ones);
    SET(p->card, d, CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, INT64, axes, ones);
    return end(p, d);
}

#define SET_OPERAND(name, type, value) \
    SET(p->card, d, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_##name, type, 1, &(value))

static descriptor operation(plan *p) {
    vic_layer_size s = p->shape;
    const float one = 1, zero = 0;
    descriptor filter = convolution(p), x = tensor(p, X, s.batch, s.in, s.ny, s.nx);
    descriptor w = tensor(p, W, s.out, s.in, 3, 3), y = tensor(p, Y, s.batch, s.out, s.ny, s.nx);
    descriptor d = begin(p, CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR);
    SET_OPERAND(X, BACKEND_DESCRIPTOR, x);
    SET_OPERAND(DW, BACKEND_DESCRIPTOR, w);
    SET_OPERAND(DY, BACKEND_DESCRIPTOR, y);
    SET_OPERAND(CONV_DESC, BACKEND_DESCRIPTOR, filter);
    SET_OPERAND(ALPHA, FLOAT, one);
    SET_OPERAND(BETA, FLOAT, zero);
    return end(p, d);
}

/* The handle attributes are marked as deprecated, but every cuDNN 9 takes them, and the earlier
   ones nothing else. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

static descriptor graph_of(plan *p, descriptor only_operation) {
    descriptor d = begin(p, CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR);
    SET(p->card, d, CUDNN_ATTR_OPERATIONGRAPH_OPS, BACKEND_DESCRIPTOR, 1, &only_operation);
    SET(p->card, d, CUDNN_ATTR_OPERATIONGRAPH_HANDLE, HANDLE, 1, &p->card->cudnn);
    return end(p, d);
}

/* Whether it gives the same bits every time, from sums in full precision. */
static bool is_sound(descriptor configuration) {
    descriptor engine;
    if (cudnnBackendCreateDescriptor(CUDNN_BACKEND_ENGINE_DESCRIPTOR, &engine))
        return false;
    cudnnBackendNumericalNote_t notes[CUDNN_NUMERICAL_NOTE_TYPE_COUNT];
    int64_t count = 0;
    bool sound =
        !cudnnBackendGetAttribute(configuration, CUDNN_ATTR_ENGINECFG_ENGINE,
                                  CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &count, &engine) &&
        !cudnnBackendGetAttribute(engine, CUDNN_ATTR_ENGINE_NUMERICAL_NOTE,
                                  CUDNN_TYPE_NUMERICAL_NOTE, VIC_COUNT(notes), &count, notes);
    for (int k = 0; sound && k < VIC_MIN(count, (int)VIC_COUNT(notes)); k++)
        sound = notes[k] != CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC &&
                notes[k] != CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION;
    cudnnBackendDestroyDescriptor(engine);
    return sound;
}

/* An engine that was offered may still turn the problem down, which is no failure. */
static void try_engine(plan *p, descriptor configuration) {
    descriptor d = begin(p, CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR);
    SET(p->card, d, CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, BACKEND_DESCRIPTOR, 1, &configuration);
    SET(p->card, d, CUDNN_ATTR_EXECUTION_PLAN_HANDLE, HANDLE, 1, &p->card->cudnn);
    int64_t count;
    if (vic_card_works(p->card) && cudnnBackendFinalize(d) == CUDNN_STATUS_SUCCESS &&
        CUDNN(p->card, cudnnBackendGetAttribute, d, CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE,
              CUDNN_TYPE_INT64, 1, &count, &p->work_bytes) &&
        p->work_bytes <= MOST_WORK_BYTES)
        p->runnable = d;
}

static void try_heuristics(plan *p, descriptor graph, cudnnBackendHeurMode_t mode) {
    descriptor d = begin(p, CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR), offers[MOST_ENGINES];
    SET(p->card, d, CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, BACKEND_DESCRIPTOR, 1, &graph);
    SET(p->card, d, CUDNN_ATTR_ENGINEHEUR_MODE, HEUR_MODE, 1, &mode);
    for (int k = 0; k < MOST_ENGINES; k++)
        offers[k] = begin(p, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR);
    int64_t count = 0;
    if (!vic_card_works(p->card) || cudnnBackendFinalize(d) ||
        cudnnBackendGetAttribute(d, CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_TYPE_BACKEND_DESCRIPTOR,
                                 MOST_ENGINES, &count, offers))
        return;
    for (int k = 0; k < VIC_MIN(count, MOST_ENGINES) && !p->runnable; k++)
        if (is_sound(offers[k]))
            try_engine(p, offers[k]);
}

static bool start(vic_card *card) {
    return card->cudnn || (CUDNN(card, cudnnCreate, &card->cudnn) &&
                           vic_card_own(card, &card->fixtures, card->cudnn, release_handle));
}

static const plan *plan_for(vic_card *card, vic_layer_size shape) {
    for (const plan *p = card->convolution_plans; p; p = p->next)
        if (memcmp(&p->shape, &shape, sizeof shape) == 0)
            return p;
    plan *p = start(card)
        ? vic_card_own(card, &card->fixtures, VIC_NEW_ZEROED(plan, 1), release_plan) : NULL;
    if (!p)
        return NULL;
    *p = (plan){.next = card->convolution_plans, .card = card, .shape = shape};
    descriptor graph = graph_of(p, operation(p));
    try_heuristics(p, graph, CUDNN_HEUR_MODE_B);
    if (!p->runnable)
        try_heuristics(p, graph, CUDNN_HEUR_MODE_FALLBACK);
    if (p->runnable)
        return card->convolution_plans = p;
    vic_card_fail(card, false, "cuDNN", "it has no deterministic engine for a convolution");
    return NULL;
}

void vic_card_correlate_3x3(vic_card *card, vic_layer_size shape, void *x, void *y, void *w) {
    const plan *p = plan_for(card, shape);
    if (!p || !CUDNN(card, cudnnSetStream, card->cudnn, card->lane->stream))
        return;
    void *work = vic_card_scratch(card, VIC_SCRATCH_LIBRARY, VIC_MAX(p->work_bytes, 1));
    void *addresses[TENSORS] = {[X] = x, [W] = w, [Y] = y};
    descriptor d;
    if (!CUDNN(card, cudnnBackendCreateDescriptor, CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR, &d))
        return;
    SET(card, d, CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, VOID_PTR, TENSORS, addresses);
    SET(card, d, CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, INT64, TENSORS, tensor_ids);
    SET(card, d, CUDNN_ATTR_VARIANT_PACK_WORKSPACE, VOID_PTR, 1, &work);
    (void)CUDNN(card, cudnnBackendExecute, card->cudnn, p->runnable, end(p, d));
    cudnnBackendDestroyDescriptor(d);
}
