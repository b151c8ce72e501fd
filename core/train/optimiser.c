#include "train/optimiser.h"

#include <string.h>

#define MUON_MOMENTUM 0.95f
#define MUON_DECAY 0.03f
#define ADAM_MOMENTUM 0.9
#define ADAM_MEMORY 0.99
#define ADAM_SHARE_OF_RATE (1 / 6.0)

/* The average spans the last tenth of the steps, and at most this many. */
#define AVERAGE_SPAN 1000

enum {
    NEWTON_SCHULZ_STEPS = 5
};

enum {
    SQUARES = 1,
    RATE,
    ADAM_RATE,
    ADAM_FILLED,
    AVERAGING,
};

/* The layers that meet the inputs and outputs have scales of their own, which Muon would erase. */
static bool is_inner(const vic_optimiser *o, int array) {
    static const char *const outer[] = {"stem", "head", "embed", "film", "token"};
    const vic_parameter_list *list = &o->trainable->parameters;
    bool inner = !list->arrays[array].is_bias;
    for (size_t k = 0; k < VIC_COUNT(outer); k++)
        inner &= !strstr(list->arrays[array].name, outer[k]);
    return inner;
}

/* The inner matrices of one shape, which are orthogonalised as a batch. */
typedef struct {
    int rows, columns, count;
    size_t offsets[VIC_MAX_NODES];
} family;

/* Empty unless `array` is the first of its family. */
static family family_from(const vic_optimiser *o, int array) {
    const vic_parameter_list *list = &o->trainable->parameters;
    family f = {.rows = list->arrays[array].rows, .columns = list->arrays[array].columns};
    for (int k = 0; k < list->count && is_inner(o, array); k++) {
        if (list->arrays[k].rows != f.rows || list->arrays[k].columns != f.columns ||
            !is_inner(o, k))
            continue;
        if (k < array)
            break;
        f.offsets[f.count++] = list->arrays[k].offset;
    }
    return f;
}

static bool make_zeros(vic_device *device, vic_view *view, size_t count) {
    *view = vic_make_view(device, 1, count);
    if (view->buffer)
        vic_fill(device, 1, *view, 0, count);
    return view->buffer;
}

static bool make_identity(vic_device *device, vic_view *view, size_t side) {
    if (!make_zeros(device, view, side * side))
        return false;
    vic_fill(device, (int)side, (vic_view){view->buffer, 0, side + 1}, 1, 1);
    return true;
}

static bool add_bench(vic_optimiser *o, int array, const family *f) {
    vic_device *device = o->trainable->device;
    vic_muon_bench *b = &o->benches[o->bench_count++];
    size_t shorter = VIC_MIN(f->rows, f->columns), grams = f->count * shorter * shorter;
    size_t updates = (size_t)f->count * f->rows * f->columns;
    b->first_array = array;
    b->registers = device->make_buffer(device, sizeof(double) * VIC_REGISTER_COUNT * f->count);
    return b->registers && make_zeros(device, &b->updates[0], updates) &&
           make_zeros(device, &b->updates[1], updates) && make_zeros(device, &b->gram, grams) &&
           make_zeros(device, &b->polynomial, grams) &&
           make_identity(device, &b->identity, shorter);
}

vic_status vic_optimiser_init(vic_optimiser *optimiser, const vic_trainable *trainable,
                              vic_error *error) {
    vic_device *device = trainable->device;
    vic_optimiser *o = optimiser;
    *o = (vic_optimiser){.trainable = trainable};
    for (int k = 0; k < trainable->parameters.count; k++) {
        family f = family_from(o, k);
        if (f.count && !add_bench(o, k, &f))
            return VIC_OUT_OF_MEMORY(error);
    }
    size_t floats = trainable->parameters.floats;
    o->registers = device->make_buffer(device, sizeof(double) * VIC_REGISTER_COUNT);
    if (!o->registers || !make_zeros(device, &o->average, floats) ||
        !make_zeros(device, &o->momentum, floats) || !make_zeros(device, &o->square, floats))
        return VIC_OUT_OF_MEMORY(error);
    vic_copy(device, 1, o->average, trainable->weights, floats);
    return VIC_OK;
}

static vic_view at(vic_view block, size_t offset) {
    return (vic_view){block.buffer, block.offset + offset, 0};
}

static vic_view in_items_of(vic_view block, size_t floats) {
    return (vic_view){block.buffer, block.offset, floats};
}

/* Brings each matrix's singular values near 1 by a quintic iteration, M = (a + b G + c G G) M,
   with G its Gram matrix on the shorter side. Takes them in updates[0], and says where they end. */
static vic_view orthogonalise(vic_device *device, const vic_muon_bench *bench, const family *f) {
    const float a = 3.4445f, b = -4.775f, c = 2.0315f;
    bool tall = f->rows > f->columns;
    int shorter = VIC_MIN(f->rows, f->columns), longer = VIC_MAX(f->rows, f->columns);
    size_t size = (size_t)shorter * longer, gram_size = (size_t)shorter * shorter;
    vic_view gram = in_items_of(bench->gram, gram_size),
             p = in_items_of(bench->polynomial, gram_size);
    vic_view m = in_items_of(bench->updates[0], size);

    VIC_MAP(device, f->count, size, bench->registers, train_squares, {m}, .sum = SQUARES);
    VIC_MAP(device, f->count, size, bench->registers, train_normalise, {m}, .constants = {1e-12f},
            .scalars = {SQUARES});
    for (int k = 1; k <= NEWTON_SCHULZ_STEPS; k++) {
        vic_view next = in_items_of(bench->updates[k % 2], size);
        device->multiply(
            device, f->count,
            &(vic_product_operands){shorter, shorter, longer, m, m, gram, tall, !tall, 1, 0});
        VIC_MAP(device, f->count, gram_size, NULL, combine, {p, gram, bench->identity},
                .constants = {b, a});
        device->multiply(
            device, f->count,
            &(vic_product_operands){shorter, shorter, shorter, gram, gram, p, false, false, c, 1});
        device->multiply(device, f->count,
                         &(vic_product_operands){f->rows, f->columns, shorter, tall ? m : p,
                                                 tall ? p : m, next, false, false, 1, 0});
        m = next;
    }
    return m;
}

#define MAP(count, ...) VIC_MAP(o->trainable->device, 1, count, o->registers, __VA_ARGS__)

static void step_muon(const vic_optimiser *o, const vic_muon_bench *bench) {
    const family whole = family_from(o, bench->first_array), *f = &whole;
    const vic_trainable *t = o->trainable;
    size_t size = (size_t)f->rows * f->columns;
    for (int k = 0; k < f->count; k++)
        MAP(size, train_momentum,
            {at(bench->updates[0], k * size), at(o->momentum, f->offsets[k]),
             at(t->gradients, f->offsets[k])},
            .constants = {MUON_MOMENTUM});
    vic_view updates = orthogonalise(t->device, bench, f);
    for (int k = 0; k < f->count; k++)
        MAP(size, train_descend, {at(t->weights, f->offsets[k]), vic_item_view(updates, k)},
            .constants = {MUON_DECAY}, .scalars = {RATE});
}

/* Neighbouring arrays are taken together. */
static void step_adam(const vic_optimiser *o) {
    const vic_trainable *t = o->trainable;
    const vic_parameter_list *list = &t->parameters;
    for (int first = 0, end = 0; first < list->count; first = ++end) {
        while (end < list->count && !is_inner(o, end))
            end++;
        size_t begin = list->arrays[first].offset;
        size_t count = (end < list->count ? list->arrays[end].offset : list->floats) - begin;
        if (count)
            MAP(count, train_adam,
                {at(t->weights, begin), at(o->momentum, begin), at(o->square, begin),
                 at(t->gradients, begin)},
                .constants = {ADAM_MOMENTUM, ADAM_MEMORY}, .scalars = {ADAM_RATE, ADAM_FILLED});
    }
}

static void step_part(const void *context, int part) {
    const vic_optimiser *o = context;
    if (part < o->bench_count)
        step_muon(o, &o->benches[part]);
    else
        step_adam(o);
}

typedef struct {
    const vic_optimiser *optimiser;
    vic_buffer *registers; /* tells it from any other that had its address */
} step_context;

static void step_on_device(const void *context) {
    const vic_optimiser *o = ((const step_context *)context)->optimiser;
    const vic_trainable *t = o->trainable;
    size_t floats = t->parameters.floats;
    MAP(floats, train_squares, {t->gradients}, .sum = SQUARES);
    MAP(floats, train_normalise, {t->gradients}, .constants = {1e-3f}, .scalars = {SQUARES});
    vic_side_by_side(t->device, o->bench_count + 1, step_part, o);
    MAP(floats, train_average, {o->average, t->weights, t->gradients}, .scalars = {AVERAGING});
    vic_trainable_refresh(t);
}

void vic_optimiser_step(const vic_optimiser *optimiser, uint64_t step, double rate) {
    const vic_optimiser *o = optimiser;
    double taken = (double)step + 1, adam_rate = rate * ADAM_SHARE_OF_RATE;
    MAP(1, step_set, {{0}},
        .constants = {(float)rate, (float)fmax(10 / (taken + 9), 1.0 / AVERAGE_SPAN)}, .sum = RATE,
        .largest = AVERAGING);
    MAP(1, step_set, {{0}},
        .constants = {(float)(adam_rate / (1 - pow(ADAM_MOMENTUM, taken))),
                      (float)(1 - pow(ADAM_MEMORY, taken))},
        .sum = ADAM_RATE, .largest = ADAM_FILLED);
    step_context context = {o, o->registers};
    o->trainable->device->repeat(o->trainable->device, step_on_device, &context, sizeof context);
}

void vic_optimiser_swap(const vic_optimiser *optimiser) {
    const vic_optimiser *o = optimiser;
    MAP(o->trainable->parameters.floats, train_swap, {o->average, o->trainable->weights});
    vic_trainable_refresh(o->trainable);
}
