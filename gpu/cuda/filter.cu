/* Making filters, and their forward pass. */
#include "gpu/cuda/filter.cuh"

/* Word `index` of packed weights: two channels of the input, for one of the output. The backward
   pass exchanges those and turns the taps about. */
static __device__ void pack_pair(const vic_filter &f, bool is_backward, int index) {
    const packed_weights &w = is_backward ? f.backward : f.forward;
    int lane = index / 4 % WARP, half = index / (4 * WARP) % 2, tap = index / (8 * WARP);
    int dy = tap % w.side, dx = tap / w.side % w.side, step = tap / (w.side * w.side);
    int column = lane / 4;
    int to = step / w.steps * SLICE + half * 16 + column / 2 * 4 + (index & 2) + column % 2;
    int from = step % w.steps * STEP + index % 2 * 8 + lane % 4 * 2;
    float pair[2];
    EACH(k, 2) {
        int at = is_backward ? f.master_index(from + k, to, w.side - 1 - dx, w.side - 1 - dy)
                             : f.master_index(to, from + k, dx, dy);
        pair[k] = at < 0 ? 0 : floats(f.parameters.weights, 0)[at];
    }
    reinterpret_cast<unsigned *>(w.values)[index] = rounded(pair[0], pair[1]);
}

void vic_card_refresh_filter(vic_device *device, vic_filter *filter) {
    const vic_filter f = *filter;
    int forward = 4 * f.forward.count(), both = forward + 4 * f.backward.count();
    for_each(card_of(device), 1, 1, both, [=] __device__(int, int, int k) {
        if (k < forward)
            pack_pair(f, false, k);
        else
            pack_pair(f, true, k - forward);
        if (f.bias && k < f.forward.slices * SLICE)
            f.bias[k] = k < f.shape.out_channels ? floats(f.parameters.bias, 0)[f.row(k)] : 0;
    });
}

static packed_weights plan_weights(int side, int from, int to) {
    return {nullptr, side, VIC_CEIL_DIV(from, STEP), VIC_CEIL_DIV(to, SLICE)};
}

static vic_filter *make(vic_card *card, vic_filter f, bool is_trainable) {
    int side = f.shape.padding ? 3 : 1;
    f.forward = plan_weights(side, f.in_depth(), f.shape.out_channels);
    if (is_trainable)
        f.backward = plan_weights(side, f.shape.out_channels, f.in_depth());
    size_t count = f.forward.count() + f.backward.count();
    auto *memory = static_cast<uint4 *>(vic_card_keep(
        card, nullptr, count * sizeof(uint4) + f.forward.slices * sizeof(float[SLICE])));
    if (!memory)
        return nullptr;
    f.forward.values = memory;
    f.backward.values = memory + f.forward.count();
    f.bias = f.parameters.bias.buffer ? reinterpret_cast<float *>(memory + count) : nullptr;
    return keep(card, f);
}

vic_filter *vic_card_make_trainable_filter(vic_device *device, const vic_filter_shape *shape,
                                           const vic_filter_parameters *parameters) {
    return make(card_of(device), {*shape, *parameters}, true);
}

vic_filter *vic_card_make_filter(vic_device *device, const vic_filter_shape *shape,
                                 const float *weights, const float *bias) {
    vic_card *card = card_of(device);
    size_t count = size_t(shape->out_channels) * shape->in_channels * shape->side * shape->side;
    float *master = scratch<float>(card, VIC_SCRATCH_SPARE, count + shape->out_channels);
    if (!master)
        return nullptr;
    vic_filter_parameters parameters = {};
    parameters.weights.buffer = reinterpret_cast<vic_buffer *>(master);
    vic_card_upload(card, master, weights, count * sizeof *weights);
    if (bias) {
        parameters.bias = {parameters.weights.buffer, count, 0};
        vic_card_upload(card, master + count, bias, shape->out_channels * sizeof *bias);
    }
    vic_filter *filter = make(card, {*shape, parameters}, false);
    if (filter) {
        vic_card_refresh_filter(device, filter);
        filter->parameters = {};
    }
    return filter;
}

void vic_card_filter(vic_device *device, int batch, const vic_filter *f,
                     const vic_filter_operands *o) {
    vic_card *card = card_of(device);
    vic_card_product(card, batch,
                     {f->forward, f->cell_count(o->out.shape.nx), f->cell_count(o->out.shape.ny),
                      cells_of(card, o->in, f->shape.stride > 1, o->in_is_hidden),
                      cells_of(card, o->out, f->shape.shuffle, o->out_is_hidden), f->bias,
                      o->modulation, o->addend, o->silu,
                      reinterpret_cast<bf16 *>(floats(o->before_silu, 0))});
}
