/* Normalisation and attention, forward and backward. */
#include <string.h>

#include "device/cpu/channels.h"
#include "device/cpu/kernels.h"

enum {
    WINDOW_PIXELS = VIC_WINDOW_SIDE * VIC_WINDOW_SIDE,
    MOST_KEYS = WINDOW_PIXELS + VIC_ATTENDED_TOKENS,
    HEAD_VECTORS = VIC_HEAD_CHANNELS / VIC_LANES,
    KEY_VECTORS_AT_ONCE = 4,
};

#define ALIGNED __attribute__((aligned(64)))

static void normalise(const float *in, float *out, int pixels, int channels) {
    for (int pixel = 0; pixel < pixels; pixel++, in += channels, out += channels) {
        float factor = normalising_factor(in, channels);
        for (int c = 0; c < channels; c += VIC_LANES)
            vic_store(out + c, vic_load(in + c) * factor);
    }
}

VIC_INLINE float dot(const float *a, const float *b, int channels) {
    vic_floats sum = {0};
    for (int c = 0; c < channels; c += VIC_LANES)
        sum += vic_load(a + c) * vic_load(b + c);
    return vic_sum_lanes(sum);
}

VIC_INLINE void add_scaled(float *sum, const float *values, float scale, int channels) {
    for (int c = 0; c < channels; c += VIC_LANES)
        vic_store(sum + c, vic_load(sum + c) + scale * vic_load(values + c));
}

/* Adds to `in_gradient` what the gradient of factor * in = normalise(in) makes of it. */
VIC_INLINE void add_through_norm(const float *in, float factor, const float *gradient, int channels,
                                 float *in_gradient) {
    float along = dot(in, gradient, channels) * factor * factor / (float)channels;
    for (int c = 0; c < channels; c += VIC_LANES)
        vic_store(in_gradient + c, vic_load(in_gradient + c) + factor * (vic_load(gradient + c) -
                                                                         along * vic_load(in + c)));
}

static void normalise_backward(const vic_normalise_job *job, size_t first, size_t end,
                               float *modulation_share) {
    int channels = job->channels;
    const float *modulation = job->modulation;
    float unmodulated[VIC_MAX_NORMALISED_CHANNELS] ALIGNED;
    memset(modulation_share, 0, 2 * (size_t)channels * sizeof *modulation_share);
    for (size_t at = first * channels; at < end * channels; at += channels) {
        const float *in = job->in + at, *gradient = job->out_gradient + at;
        float factor = normalising_factor(in, channels);
        if (modulation) {
#pragma omp simd
            for (int c = 0; c < channels; c++) {
                float normal = in[c] * factor, gain = 1 + modulation[c];
                float inner =
                    gradient[c] * vic_silu_slope(normal * gain + modulation[channels + c]);
                modulation_share[c] += inner * normal;
                modulation_share[channels + c] += inner;
                unmodulated[c] = inner * gain;
            }
            gradient = unmodulated;
        }
        add_through_norm(in, factor, gradient, channels, job->in_gradient + at);
    }
}

/* What one head of a window attends to: the window's pixels, then the tokens. */
typedef struct {
    float keys[VIC_HEAD_CHANNELS][MOST_KEYS] ALIGNED; /* normalised */
    float factors[MOST_KEYS];
    const float *raw_keys[MOST_KEYS], *values[MOST_KEYS];
    size_t pixels[WINDOW_PIXELS];
    int count, pixel_count;
} memory;

VIC_INLINE void remember(memory *m, const float *key, int channels) {
    float factor = m->factors[m->count] = normalising_factor(key, VIC_HEAD_CHANNELS);
    for (int c = 0; c < VIC_HEAD_CHANNELS; c++)
        m->keys[c][m->count] = key[c] * factor;
    m->raw_keys[m->count] = key;
    m->values[m->count++] = key + channels;
}

static void remember_window(const vic_attention_job *job, int x, int y, int head, memory *m) {
    int channels = job->shape.channels, first = head * VIC_HEAD_CHANNELS;
    memset(m, 0, sizeof *m);
    for (int row = y; row < VIC_MIN(y + VIC_WINDOW_SIDE, job->shape.ny); row++)
        for (int column = x; column < VIC_MIN(x + VIC_WINDOW_SIDE, job->shape.nx); column++)
            m->pixels[m->pixel_count++] = (size_t)row * job->shape.nx + column;
    for (int k = 0; k < m->pixel_count; k++)
        remember(m, job->keys_values + m->pixels[k] * 2 * channels + first, channels);
    for (int token = 0; token < job->token_count; token++)
        remember(m, job->token_keys_values + token * 2 * channels + first, channels);
}

/* The products of `vector` with the first `count` columns of `table`. */
VIC_INLINE void compare(const float *table, int count, const float *vector, float factor,
                        float *products) {
    for (int first = 0; first < count; first += KEY_VECTORS_AT_ONCE * VIC_LANES) {
        vic_floats sums[KEY_VECTORS_AT_ONCE] = {0};
        for (int c = 0; c < VIC_HEAD_CHANNELS; c++) {
            VIC_UNROLL
            for (int k = 0; k < KEY_VECTORS_AT_ONCE; k++)
                sums[k] += vector[c] * vic_load(table + c * MOST_KEYS + first + k * VIC_LANES);
        }
        VIC_UNROLL
        for (int k = 0; k < KEY_VECTORS_AT_ONCE; k++)
            vic_store(products + first + k * VIC_LANES, sums[k] * factor);
    }
}

/* Gives the keys' weights, and returns their total. Normalised queries and keys keep scores below
   6, so no maximum need be taken off. */
VIC_INLINE float weigh(const memory *m, const float *query, float factor, float *weights) {
    compare((const float *)m->keys, m->count, query, factor / sqrtf(VIC_HEAD_CHANNELS), weights);
    float total = 0;
#pragma omp simd reduction(+ : total)
    for (int key = 0; key < m->count; key++)
        total += weights[key] = vic_exp(weights[key]);
    return total;
}

VIC_INLINE void mix(const float *const *rows, const float *weights, int count, float total,
                    float *out) {
    vic_floats mixture[HEAD_VECTORS] = {0};
    for (int key = 0; key < count; key++) {
        VIC_UNROLL
        for (int k = 0; k < HEAD_VECTORS; k++)
            mixture[k] += weights[key] * vic_load(rows[key] + k * VIC_LANES);
    }
    for (int k = 0; k < HEAD_VECTORS; k++)
        vic_store(out + k * VIC_LANES, mixture[k] / total);
}

static void attend(const vic_attention_job *job, int x, int y, int head) {
    memory m;
    remember_window(job, x, y, head, &m);
    for (int k = 0; k < m.pixel_count; k++) {
        size_t at = m.pixels[k] * job->shape.channels + head * VIC_HEAD_CHANNELS;
        const float *query = job->queries + at;
        float weights[MOST_KEYS] ALIGNED;
        float total = weigh(&m, query, normalising_factor(query, VIC_HEAD_CHANNELS), weights);
        mix(m.values, weights, m.count, total, job->out + at);
    }
}

typedef struct {
    float values[VIC_HEAD_CHANNELS][MOST_KEYS] ALIGNED;
    float key_gradients[MOST_KEYS][VIC_HEAD_CHANNELS]; /* of the normalised keys */
    float value_gradients[MOST_KEYS][VIC_HEAD_CHANNELS];
} memory_gradient;

static void query_backward(const vic_attention_job *job, const memory *m, size_t at,
                           memory_gradient *g) {
    const float *query = job->queries + at, *out_gradient = job->out_gradient + at;
    float weights[MOST_KEYS] ALIGNED, pulls[MOST_KEYS] ALIGNED, gradient[VIC_HEAD_CHANNELS] ALIGNED;
    float factor = normalising_factor(query, VIC_HEAD_CHANNELS);
    float per_total = 1 / weigh(m, query, factor, weights);
    float mean_pull = dot(out_gradient, job->out + at, VIC_HEAD_CHANNELS);
    compare((const float *)g->values, m->count, out_gradient, 1, pulls);
    for (int key = 0; key < m->count; key++) {
        float share = weights[key] * per_total;
        float score_gradient = share * (pulls[key] - mean_pull) * (1 / sqrtf(VIC_HEAD_CHANNELS));
        add_scaled(g->value_gradients[key], out_gradient, share, VIC_HEAD_CHANNELS);
        add_scaled(g->key_gradients[key], query, score_gradient * factor, VIC_HEAD_CHANNELS);
        pulls[key] = score_gradient * m->factors[key];
    }
    mix(m->raw_keys, pulls, m->count, 1, gradient);
    memset(job->query_gradient + at, 0, sizeof gradient);
    add_through_norm(query, factor, gradient, VIC_HEAD_CHANNELS, job->query_gradient + at);
}

static void window_backward(const vic_attention_job *job, int x, int y, int head) {
    int channels = job->shape.channels, first = head * VIC_HEAD_CHANNELS;
    memory m;
    memory_gradient g = {0};
    remember_window(job, x, y, head, &m);
    for (int key = 0; key < m.count; key++)
        for (int c = 0; c < VIC_HEAD_CHANNELS; c++)
            g.values[c][key] = m.values[key][c];
    for (int k = 0; k < m.pixel_count; k++)
        query_backward(job, &m, m.pixels[k] * channels + first, &g);
    for (int key = 0; key < m.count; key++) {
        bool is_pixel = key < m.pixel_count;
        float *to = is_pixel ? job->key_value_gradient + m.pixels[key] * 2 * channels + first
                             : job->token_gradient + (key - m.pixel_count) * 2 * channels + first;
        if (is_pixel || (x == 0 && y == 0)) {
            memset(to, 0, sizeof g.key_gradients[key]);
            memset(to + channels, 0, sizeof g.value_gradients[key]);
        }
        add_through_norm(m.raw_keys[key], m.factors[key], g.key_gradients[key], VIC_HEAD_CHANNELS,
                         to);
        add_scaled(to + channels, g.value_gradients[key], 1, VIC_HEAD_CHANNELS);
    }
}

static void attend_backward(const vic_attention_job *job, int head) {
    for (int y = 0; y < job->shape.ny; y += VIC_WINDOW_SIDE)
        for (int x = 0; x < job->shape.nx; x += VIC_WINDOW_SIDE)
            window_backward(job, x, y, head);
}

const vic_attention_kernels VIC_SIMD_NAME(vic_attention_kernels) = {
    normalise, attend, normalise_backward, attend_backward};
