/* Normalisation and attention, forward and backward, all in float. */
#include "gpu/cuda/channels.cuh"

void vic_card_normalise(vic_device *device, int batch, vic_tensor in, vic_tensor out) {
    int channels = in.shape.channels;
    for_each_pixel(
        card_of(device), batch, in, [=] __device__(int item, size_t pixel, int lane, float norm) {
            for (size_t at = pixel * channels + lane; at < (pixel + 1) * channels; at += WARP)
                floats(out.values, item)[at] = floats(in.values, item)[at] * norm;
        });
}

/* The gradient of what goes into the silu, or without a modulation, of the normalised value. */
static __device__ float inner_gradient(const vic_normalise_backward_operands &o, int item,
                                       size_t pixel, int c, float normal) {
    int channels = o.in.shape.channels;
    float gradient = floats(o.out_gradient, item)[pixel * channels + c];
    if (!o.modulation.buffer)
        return gradient;
    return gradient * vic_silu_slope(modulated(normal, floats(o.modulation, item), c, channels));
}

static __device__ float normal_gradient(const vic_normalise_backward_operands &o, int item,
                                        size_t pixel, int c, float normal) {
    float scale = o.modulation.buffer ? 1 + floats(o.modulation, item)[c] : 1;
    return scale * inner_gradient(o, item, pixel, c, normal);
}

void vic_card_normalise_backward(vic_device *device, int batch,
                                 const vic_normalise_backward_operands *operands) {
    vic_card *card = card_of(device);
    const vic_normalise_backward_operands o = *operands;
    int channels = o.in.shape.channels;
    size_t pixels = size_t(o.in.shape.nx) * o.in.shape.ny;
    float *norms = scratch<float>(card, VIC_SCRATCH_IN, batch * pixels);
    for_each_pixel(card, batch, o.in, [=] __device__(int item, size_t pixel, int lane, float norm) {
        const float *in = floats(o.in.values, item) + pixel * channels;
        float along = 0;
        for (int c = lane; c < channels; c += WARP)
            along += in[c] * norm * normal_gradient(o, item, pixel, c, in[c] * norm);
        along = across_warp(along) / float(channels);
        for (int c = lane; c < channels; c += WARP)
            floats(o.in_gradient, item)[pixel * channels + c] +=
                norm * (normal_gradient(o, item, pixel, c, in[c] * norm) - in[c] * norm * along);
        if (lane == 0)
            norms[item * pixels + pixel] = norm;
    });
    if (!o.modulation.buffer)
        return;
    sum_columns(
        card, batch, pixels, 2 * channels,
        [=] __device__(int item, size_t pixel, int k) {
            int c = k < channels ? k : k - channels;
            float normal =
                floats(o.in.values, item)[pixel * channels + c] * norms[item * pixels + pixel];
            return inner_gradient(o, item, pixel, c, normal) * (k < channels ? normal : 1);
        },
        [=] __device__(int item, int k, float sum) {
            floats(o.modulation_gradient, item)[k] = sum;
        });
}

/* A block takes one head of one window, with a thread for each pixel. Keys come in pages of that
   many: first the window's own, then the tokens. Scores stay below 6, so no maximum is taken off.
 */
namespace {

constexpr int HEAD = VIC_HEAD_CHANNELS, PAGE = VIC_WINDOW_SIDE * VIC_WINDOW_SIDE;

#define EACH_CHANNEL _Pragma("unroll") for (int c = 0; c < HEAD; c++)

struct alignas(16) head {
    float at[HEAD];

    __device__ float dot(const head &other) const {
        float sum = 0;
        EACH_CHANNEL sum += at[c] * other.at[c];
        return sum;
    }
    __device__ void add(float share, const head &other) {
        EACH_CHANNEL at[c] += share * other.at[c];
    }
    __device__ void scale(float factor) {
        EACH_CHANNEL at[c] *= factor;
    }
    /* Returns the factor. */
    __device__ float normalise() {
        float factor = normalising_factor(dot(*this), HEAD);
        scale(factor);
        return factor;
    }
    /* Takes a gradient back through the normalisation that gave `normal` and `factor`. */
    __device__ void unnormalise(const head &normal, float factor) {
        add(-dot(normal) / HEAD, normal);
        scale(factor);
    }
    __device__ void store(float *to) const {
        EACH_CHANNEL to[c] = at[c];
    }
};

__device__ head load(const float *from) {
    head h;
    EACH_CHANNEL h.at[c] = from[c];
    return h;
}

__device__ float score_scale() {
    return 1 / sqrtf(HEAD);
}

/* A thread's share of the block's work. */
struct place {
    int item, window, first, channels, tokens;
    int rank, pixel_count; /* the window's pixels go to the first threads */
    size_t pixel;

    __device__ explicit place(const vic_attention_operands &o) {
        vic_tensor_shape s = o.queries.shape;
        int heads = s.channels / HEAD, across = VIC_CEIL_DIV(s.nx, VIC_WINDOW_SIDE);
        item = blockIdx.y;
        window = blockIdx.x / heads;
        first = blockIdx.x % heads * HEAD;
        channels = s.channels;
        tokens = o.token_keys_values.shape.nx;
        rank = threadIdx.x;
        int x = window % across * VIC_WINDOW_SIDE, y = window / across * VIC_WINDOW_SIDE;
        int wide = VIC_MIN(s.nx - x, VIC_WINDOW_SIDE), high = VIC_MIN(s.ny - y, VIC_WINDOW_SIDE);
        pixel_count = wide * high;
        pixel = size_t(y + rank / wide) * s.nx + x + rank % wide;
    }
    __device__ bool has_pixel() const {
        return rank < pixel_count;
    }
    __device__ float *own(vic_view view) const {
        return floats(view, item) + pixel * channels + first;
    }
    __device__ int page_count() const {
        return 1 + VIC_CEIL_DIV(tokens, PAGE);
    }
    __device__ int keys_on(int page) const {
        return page ? VIC_MIN(tokens - (page - 1) * PAGE, PAGE) : pixel_count;
    }
    /* This thread's key on a page. Its value is `channels` further on. */
    __device__ float *key(int page, float *of_pixels, float *of_tokens) const {
        size_t index = page ? (page - 1) * PAGE + rank : pixel;
        return (page ? of_tokens : of_pixels) + index * 2 * channels + first;
    }
    __device__ float *key(int page, const vic_attention_operands &o) const {
        return key(page, floats(o.keys_values.values, item),
                   floats(o.token_keys_values.values, item));
    }
};

/* Calls visit(key, value) for every key, in the threads that have a pixel. */
template <typename Visit>
__device__ void visit_keys(const vic_attention_operands &o, const place &p, head *keys,
                           head *values, Visit visit) {
    for (int page = 0; page < p.page_count(); page++) {
        if (p.rank < p.keys_on(page)) {
            head key = load(p.key(page, o));
            key.normalise();
            keys[p.rank] = key;
            values[p.rank] = load(p.key(page, o) + p.channels);
        }
        __syncthreads();
#pragma unroll 1
        for (int k = 0; p.has_pixel() && k < p.keys_on(page); k++)
            visit(keys[k], values[k]);
        __syncthreads();
    }
}

__global__ void __launch_bounds__(PAGE) attend(vic_attention_operands o) {
    __shared__ head keys[PAGE], values[PAGE];
    const place p(o);
    head query = p.has_pixel() ? load(p.own(o.queries.values)) : head{}, mixture = {};
    query.normalise();
    float total = 0;
    visit_keys(o, p, keys, values, [&](const head &key, const head &value) {
        float weight = vic_exp(query.dot(key) * score_scale());
        total += weight;
        mixture.add(weight, value);
    });
    if (p.has_pixel()) {
        mixture.scale(1 / total);
        mixture.store(p.own(o.out.values));
    }
}

/* What the keys need to know of the window's queries. */
struct asked {
    head queries[PAGE], gradients[PAGE];
    float total[PAGE], mean_gain[PAGE]; /* a key's gain is its value times the output's gradient */
};

__device__ void find_query_gradient(const vic_attention_backward_operands &o, const place &p,
                                    asked *shared) {
    head query = {}, gradient = {}, result = {};
    float total = 0, mean_gain = 0;
    if (p.has_pixel()) {
        query = load(p.own(o.forward.queries.values));
        gradient = load(p.own(o.out_gradient));
        mean_gain = gradient.dot(load(p.own(o.forward.out.values)));
    }
    float factor = query.normalise();
    visit_keys(o.forward, p, shared->queries, shared->gradients,
               [&](const head &key, const head &value) {
                   float weight = vic_exp(query.dot(key) * score_scale());
                   total += weight;
                   result.add(weight * (gradient.dot(value) - mean_gain), key);
               });
    if (p.has_pixel()) {
        result.unnormalise(query, factor * score_scale() / total);
        result.store(p.own(o.query_gradient));
        shared->queries[p.rank] = query;
        shared->gradients[p.rank] = gradient;
        shared->total[p.rank] = total;
        shared->mean_gain[p.rank] = mean_gain;
    }
    __syncthreads();
}

__device__ void find_key_gradient(const asked &shared, const place &p, const float *from,
                                  float *to) {
    head key = load(from), value = load(from + p.channels), of_key = {}, of_value = {};
    float factor = key.normalise();
#pragma unroll 1
    for (int k = 0; k < p.pixel_count; k++) {
        float share = vic_exp(key.dot(shared.queries[k]) * score_scale()) / shared.total[k];
        of_key.add(share * (value.dot(shared.gradients[k]) - shared.mean_gain[k]),
                   shared.queries[k]);
        of_value.add(share, shared.gradients[k]);
    }
    of_key.unnormalise(key, factor * score_scale());
    of_key.store(to);
    of_value.store(to + p.channels);
}

/* `by_window` gets each window's share of the tokens' gradient. */
__global__ void __launch_bounds__(PAGE)
    attend_backward(vic_attention_backward_operands o, int windows, float *by_window) {
    __shared__ asked shared;
    const place p(o.forward);
    find_query_gradient(o, p, &shared);
    float *of_tokens =
        by_window + (size_t(p.item) * windows + p.window) * p.tokens * 2 * p.channels;
    for (int page = 0; page < p.page_count(); page++)
        if (p.rank < p.keys_on(page))
            find_key_gradient(shared, p, p.key(page, o.forward),
                              p.key(page, floats(o.key_value_gradient, p.item), of_tokens));
}

int window_count(vic_tensor_shape s) {
    return VIC_CEIL_DIV(s.nx, VIC_WINDOW_SIDE) * VIC_CEIL_DIV(s.ny, VIC_WINDOW_SIDE);
}

} // namespace

void vic_card_attend(vic_device *device, int batch, const vic_attention_operands *operands) {
    vic_tensor_shape s = operands->queries.shape;
    launch(card_of(device), attend, size_t(window_count(s)) * (s.channels / HEAD), batch, PAGE,
           *operands);
}

void vic_card_attend_backward(vic_device *device, int batch,
                              const vic_attention_backward_operands *operands) {
    vic_card *card = card_of(device);
    vic_tensor_shape s = operands->forward.queries.shape;
    int windows = window_count(s);
    int columns = operands->forward.token_keys_values.shape.nx * 2 * s.channels;
    float *by_window = scratch<float>(card, VIC_SCRATCH_IN, size_t(batch) * windows * columns);
    launch(card, attend_backward, size_t(windows) * (s.channels / HEAD), batch, PAGE, *operands,
           windows, by_window);
    vic_view total = operands->token_gradient;
    sum_columns(
        card, batch, windows, columns,
        [=] __device__(int item, size_t window, int k) {
            return by_window[(size_t(item) * windows + window) * columns + k];
        },
        [=] __device__(int item, int k, float sum) { floats(total, item)[k] = sum; });
}
