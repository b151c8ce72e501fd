#include "device/cpu/channels.h"
#include "device/cpu/kernels.h"

enum {
    MOST_KEYS = VIC_WINDOW_SIDE * VIC_WINDOW_SIDE + VIC_ATTENDED_TOKENS,
    HEAD_VECTORS = VIC_HEAD_CHANNELS / VIC_LANES,
    KEY_VECTORS_AT_ONCE = 4,
};

static void normalise(const float *in, float *out, int pixels, int channels) {
    for (int pixel = 0; pixel < pixels; pixel++, in += channels, out += channels) {
        float factor = normalising_factor(in, channels);
        for (int c = 0; c < channels; c += VIC_LANES)
            vic_store(out + c, vic_load(in + c) * factor);
    }
}

typedef struct {
    float keys[VIC_HEAD_CHANNELS][MOST_KEYS] __attribute__((aligned(64)));
    const float *values[MOST_KEYS];
    int count;
} memory;

VIC_INLINE void remember(memory *m, const float *key, int channels) {
    float factor = normalising_factor(key, VIC_HEAD_CHANNELS);
    for (int c = 0; c < VIC_HEAD_CHANNELS; c++)
        m->keys[c][m->count] = key[c] * factor;
    m->values[m->count++] = key + channels;
}

VIC_INLINE void recall(const memory *m, const float *query, float *out) {
    float scores[MOST_KEYS] __attribute__((aligned(64)));
    float factor = normalising_factor(query, VIC_HEAD_CHANNELS) / sqrtf(VIC_HEAD_CHANNELS);
    for (int first = 0; first < m->count; first += KEY_VECTORS_AT_ONCE * VIC_LANES) {
        vic_floats sums[KEY_VECTORS_AT_ONCE] = {0};
        for (int c = 0; c < VIC_HEAD_CHANNELS; c++) {
            VIC_UNROLL
            for (int k = 0; k < KEY_VECTORS_AT_ONCE; k++)
                sums[k] += query[c] * vic_load(&m->keys[c][first + k * VIC_LANES]);
        }
        VIC_UNROLL
        for (int k = 0; k < KEY_VECTORS_AT_ONCE; k++)
            vic_store(scores + first + k * VIC_LANES, sums[k] * factor);
    }
    /* Normalised queries and keys keep scores below 6, so no maximum need be taken off. */
    float total = 0;
#pragma omp simd reduction(+ : total)
    for (int key = 0; key < m->count; key++)
        total += scores[key] = vic_exp(scores[key]);

    vic_floats mixture[HEAD_VECTORS] = {0};
    for (int key = 0; key < m->count; key++) {
        VIC_UNROLL
        for (int k = 0; k < HEAD_VECTORS; k++)
            mixture[k] += scores[key] * vic_load(m->values[key] + k * VIC_LANES);
    }
    for (int k = 0; k < HEAD_VECTORS; k++)
        vic_store(out + k * VIC_LANES, mixture[k] / total);
}

static void attend(const vic_attention_job *job, int x, int y, int head) {
    int channels = job->shape.channels, first = head * VIC_HEAD_CHANNELS;
    size_t pixels[VIC_WINDOW_SIDE * VIC_WINDOW_SIDE];
    int pixel_count = 0;
    for (int row = y; row < VIC_MIN(y + VIC_WINDOW_SIDE, job->shape.ny); row++)
        for (int column = x; column < VIC_MIN(x + VIC_WINDOW_SIDE, job->shape.nx); column++)
            pixels[pixel_count++] = (size_t)row * job->shape.nx + column;

    memory m = {0};
    for (int k = 0; k < pixel_count; k++)
        remember(&m, job->keys_values + pixels[k] * 2 * channels + first, channels);
    for (int token = 0; token < job->token_count; token++)
        remember(&m, job->token_keys_values + token * 2 * channels + first, channels);
    for (int k = 0; k < pixel_count; k++)
        recall(&m, job->queries + pixels[k] * channels + first,
               job->out + pixels[k] * channels + first);
}

const vic_attention_kernels VIC_SIMD_NAME(vic_attention_kernels) = {normalise, attend};
