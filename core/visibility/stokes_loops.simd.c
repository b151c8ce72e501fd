#include "visibility/stokes_loops.h"

#include <float.h>

#include "base/phasor.h"
#include "base/simd_vector.h"

/* It has no branch, so that the compiler vectorises it where `hands` is a constant. */
VIC_INLINE void combine_hands(const vic_chunk *chunk, vic_hands hands, size_t count,
                              vic_stokes out) {
    const vic_complex *values = chunk->value;
    const float *weights = chunk->weight;
    /* One hand is its own partner, which would double its weight. */
    float factor = 2.0f * hands.count;
#pragma omp simd
    for (size_t k = 0; k < count; k++) {
        size_t a = k * hands.stride + hands.first, b = k * hands.stride + hands.second;
        float re = 0.5f * (values[a].re + values[b].re), im = 0.5f * (values[a].im + values[b].im);
        float half_re = 0.5f * (values[a].re - values[b].re);
        float half_im = 0.5f * (values[a].im - values[b].im);
        /* In this order no product of two weights is formed, which could overflow or vanish. */
        float weight = factor * weights[a] * (weights[b] / (weights[a] + weights[b]));
        float scatter = 0.5f * (weight * half_re * half_re + weight * half_im * half_im);
        re = hands.mixing == VIC_HALF_DIFFERENCE          ? half_re
             : hands.mixing == VIC_HALF_DIFFERENCE_OVER_I ? half_im
                                                          : re;
        im = hands.mixing == VIC_HALF_DIFFERENCE          ? half_im
             : hands.mixing == VIC_HALF_DIFFERENCE_OVER_I ? -half_re
                                                          : im;
        int usable = (weights[a] > 0) & (weights[b] > 0) & (weight > 0) & (weight <= FLT_MAX) &
                     (fabsf(re) + fabsf(im) <= FLT_MAX);
        out.value[k].re = usable ? re : 0;
        out.value[k].im = usable ? im : 0;
        out.weight[k] = usable ? weight : 0;
        out.scatter[k] = (usable & (scatter <= FLT_MAX)) ? scatter : 0;
    }
}

/* Where the pair is not usable, takes the hand that is. */
static void fill_from_either(const vic_chunk *chunk, vic_hands hands, size_t count,
                             vic_stokes out) {
    for (size_t k = 0; k < count; k++)
        for (int hand = 0; hand < 2 && out.weight[k] == 0; hand++) {
            size_t from = k * hands.stride + (hand ? hands.second : hands.first);
            vic_complex value = chunk->value[from];
            float weight = chunk->weight[from];
            if (weight > 0 && weight <= FLT_MAX && fabsf(value.re) + fabsf(value.im) <= FLT_MAX) {
                out.value[k] = value;
                out.weight[k] = weight;
            }
        }
}

static void combine(const vic_chunk *chunk, vic_hands hands, size_t count, vic_stokes *stokes) {
    bool paired = hands.count == 2 && hands.first == 0 && hands.mixing == VIC_HALF_SUM;
    if (paired && hands.stride == 2)
        combine_hands(chunk, (vic_hands){2, 0, 1, 2, VIC_HALF_SUM}, count, *stokes);
    else if (paired && hands.stride == 4 && hands.second == 1)
        combine_hands(chunk, (vic_hands){2, 0, 1, 4, VIC_HALF_SUM}, count, *stokes);
    else if (paired && hands.stride == 4 && hands.second == 3)
        combine_hands(chunk, (vic_hands){2, 0, 3, 4, VIC_HALF_SUM}, count, *stokes);
    else
        combine_hands(chunk, hands, count, *stokes);
    if (hands.mixing == VIC_HALF_SUM_OR_EITHER)
        fill_from_either(chunk, hands, count, *stokes);
}

VIC_INLINE void pool_hands(vic_hands parallel, bool is_pseudo, size_t count, float *weights) {
#pragma omp simd
    for (size_t k = 0; k < count; k++) {
        size_t at = k * parallel.stride;
        float a = weights[at + parallel.first], b = weights[at + parallel.second];
        int pools = (a > 0) & (b > 0);
        for (int i = 0; i < parallel.stride; i++)
            pools &= is_pseudo | (weights[at + i] > 0);
        for (int i = 0; i < parallel.stride; i++)
            weights[at + i] = pools ? 0.5f * a + 0.5f * b : is_pseudo ? weights[at + i] : 0;
    }
}

static void pool(vic_hands parallel, bool is_pseudo, size_t count, float *weights) {
    if (!is_pseudo && parallel.count == 2 && parallel.stride == 2)
        pool_hands((vic_hands){2, 0, 1, 2, VIC_HALF_SUM}, false, count, weights);
    else if (!is_pseudo && parallel.first == 0 && parallel.second == 3)
        pool_hands((vic_hands){2, 0, 3, 4, VIC_HALF_SUM}, false, count, weights);
    else
        pool_hands(parallel, is_pseudo, count, weights);
}

static void delay(double metres, const double *per_metre, size_t count, vic_complex *values) {
#pragma omp simd
    for (size_t k = 0; k < count; k++) {
        vic_complex turn = vic_phasor(metres * per_metre[k]);
        float re = values[k].re, im = values[k].im;
        values[k].re = re * turn.re - im * turn.im;
        values[k].im = re * turn.im + im * turn.re;
    }
}

const vic_stokes_loop_table VIC_SIMD_NAME(vic_stokes_loops) = {combine, pool, delay};
