/* Attention, forward and backward, in float.

   A block takes one head of one window, with a thread for each pixel. Keys come in pages of that
   many: first the window's own, then the tokens. Scores stay below 6, so no maximum is taken off.
 */
#include "gpu/cuda/channels.cuh"

namespace {

constexpr int HEAD = VIC_HEAD_CHANNELS, PAGE = VIC_WINDOW_SIDE * VIC_WINDOW_SIDE;

struct alignas(16) head {
    float at[HEAD];

    __device__ float dot(const head &other) const {
        float sums[4] = {};
        EACH(c, HEAD)
            sums[c % 4] += at[c] * other.at[c];
        return (sums[0] + sums[1]) + (sums[2] + sums[3]);
    }
    __device__ void add(float share, const head &other) {
        EACH(c, HEAD)
            at[c] += share * other.at[c];
    }
    __device__ void scale(float factor) {
        EACH(c, HEAD)
            at[c] *= factor;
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
        *reinterpret_cast<head *>(to) = *this;
    }
};

__device__ head load(const float *from) {
    return *reinterpret_cast<const head *>(from);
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
        rank = threadIdx.x % PAGE;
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

/* Calls visit(key, value) in the threads that have a pixel. Its PARTS threads share the keys. */
template <int PARTS, typename Visit>
__device__ void visit_keys(const vic_attention_operands &o, const place &p, head *keys,
                           head *values, Visit visit) {
    for (int page = 0; page < p.page_count(); page++) {
        if (threadIdx.x < p.keys_on(page)) {
            head key = load(p.key(page, o));
            key.normalise();
            keys[p.rank] = key;
            values[p.rank] = load(p.key(page, o) + p.channels);
        }
        __syncthreads();
#pragma unroll 2
        for (int k = threadIdx.x / PAGE; p.has_pixel() && k < p.keys_on(page); k += PARTS)
            visit(keys[k], values[k]);
        __syncthreads();
    }
}

/* With few windows, several threads to a pixel shorten the wait. */
template <int PARTS>
__global__ void __launch_bounds__(PARTS *PAGE) attend(vic_attention_operands o) {
    __shared__ head keys[PAGE], values[PAGE];
    await_turn();
    const place p(o);
    head query = p.has_pixel() ? load(p.own(o.queries.values)) : head{}, mixture = {};
    query.normalise();
    float total = 0;
    visit_keys<PARTS>(o, p, keys, values, [&](const head &key, const head &value) {
        float weight = __expf(query.dot(key) * score_scale());
        total += weight;
        mixture.add(weight, value);
    });
    if constexpr (PARTS > 1) {
        __shared__ float shares[HEAD + 1][(PARTS - 1) * PAGE];
        if (threadIdx.x >= PAGE) {
            EACH(c, HEAD)
                shares[c][threadIdx.x - PAGE] = mixture.at[c];
            shares[HEAD][threadIdx.x - PAGE] = total;
        }
        __syncthreads();
        for (int other = p.rank; threadIdx.x < PAGE && other < (PARTS - 1) * PAGE; other += PAGE) {
            EACH(c, HEAD)
                mixture.at[c] += shares[c][other];
            total += shares[HEAD][other];
        }
    }
    if (threadIdx.x < p.pixel_count) {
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
    visit_keys<1>(o.forward, p, shared->queries, shared->gradients,
                  [&](const head &key, const head &value) {
                      float weight = __expf(query.dot(key) * score_scale());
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
        float share = __expf(key.dot(shared.queries[k]) * score_scale()) / shared.total[k];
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
    await_turn();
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
    vic_card *card = card_of(device);
    size_t blocks = size_t(window_count(s)) * (s.channels / HEAD);
    bool are_few = blocks * batch <= size_t(card->processors);
    launch(card, are_few ? attend<THREADS / PAGE> : attend<1>,
           {blocks, batch, are_few ? THREADS : PAGE}, *operands);
}

void vic_card_attend_backward(vic_device *device, int batch,
                              const vic_attention_backward_operands *operands) {
    vic_card *card = card_of(device);
    vic_tensor_shape s = operands->forward.queries.shape;
    int windows = window_count(s);
    int columns = operands->forward.token_keys_values.shape.nx * 2 * s.channels;
    float *by_window = scratch<float>(card, VIC_SCRATCH_IN, size_t(batch) * windows * columns);
    launch(card, attend_backward, {size_t(windows) * (s.channels / HEAD), batch, PAGE}, *operands,
           windows, by_window);
    join_parts(card, batch, windows, columns, by_window, operands->token_gradient);
}
