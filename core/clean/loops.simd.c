#include "clean/loops.h"

#include <stdbool.h>
#include <string.h>
#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "base/numbers.h"
#include "base/simd_vector.h"

/* A strip fills no more than 256 bits, so it has a vector type of its own. */
#define STRIP_LANES VIC_MIN(VIC_LANES, VIC_STRIP)
typedef float strip_floats __attribute__((vector_size(4 * STRIP_LANES), aligned(4)));
typedef int32_t strip_ints __attribute__((vector_size(4 * STRIP_LANES)));

/* The greater of |value| and `peak`; `peak` where the value is NaN. */
VIC_INLINE strip_floats raise_peak(strip_floats peak, strip_floats value) {
    strip_floats size = (strip_floats)((strip_ints)value & INT32_MAX);
#if VIC_LANES >= 8
    return _mm256_max_ps(size, peak);
#else
    strip_ints larger = size > peak;
    return (strip_floats)(((strip_ints)size & larger) | ((strip_ints)peak & ~larger));
#endif
}

VIC_INLINE float largest_lane(strip_floats peak) {
    float largest = 0;
    VIC_UNROLL
    for (int lane = 0; lane < STRIP_LANES; lane++)
        largest = VIC_MAX(peak[lane], largest);
    return largest;
}

VIC_INLINE void add_taps_block(float *out, const float *in, const vic_tap *taps, int tap_count,
                               int vectors) {
    vic_floats sums[8];
    VIC_UNROLL
    for (int v = 0; v < vectors; v++)
        sums[v] = vic_load(out + v * VIC_LANES);
    for (int t = 0; t < tap_count; t++) {
        VIC_UNROLL
        for (int v = 0; v < vectors; v++)
            sums[v] += taps[t].weight * vic_load(in + taps[t].offset + v * VIC_LANES);
    }
    VIC_UNROLL
    for (int v = 0; v < vectors; v++)
        vic_store(out + v * VIC_LANES, sums[v]);
}

static void add_taps(float *out, const float *in, const vic_tap *taps, int tap_count, int count) {
    int i = 0;
    for (; i + 8 * VIC_LANES <= count; i += 8 * VIC_LANES)
        add_taps_block(out + i, in + i, taps, tap_count, 8);
    for (; i + 4 * VIC_LANES <= count; i += 4 * VIC_LANES)
        add_taps_block(out + i, in + i, taps, tap_count, 4);
    for (; i + VIC_LANES <= count; i += VIC_LANES)
        add_taps_block(out + i, in + i, taps, tap_count, 1);
    for (int t = 0; i < count && t < tap_count; t++)
        for (int j = i; j < count; j++)
            out[j] += taps[t].weight * in[taps[t].offset + j];
}

static float peak(const float *values, ptrdiff_t stride, int width, int height) {
    strip_floats peaks = {0};
    float ragged = 0;
    for (int y = 0; y < height; y++) {
        const float *row = values + y * stride;
        strip_floats row_peaks = {0};
        int x = 0;
        for (; x + STRIP_LANES <= width; x += STRIP_LANES)
            row_peaks = raise_peak(row_peaks, *(const strip_floats *)(row + x));
        for (; x < width; x++)
            ragged = VIC_MAX(fabsf(row[x]), ragged);
        peaks = raise_peak(peaks, row_peaks);
    }
    return VIC_MAX(largest_lane(peaks), ragged);
}

/* Subtracts from the whitened terms of some lanes, and returns their strength. */
VIC_INLINE strip_floats subtract_patterns(float *terms, int term_count, const float *pattern,
                                          const vic_overlay *o) {
    strip_floats power = {0};
#pragma GCC unroll 3
    for (int k = 0; k < term_count; k++) {
        strip_floats *at = (strip_floats *)(terms + k * VIC_STRIP), value = *at;
#pragma GCC unroll 5
        for (int m = 0; m < k + term_count; m++)
            value -= o->amounts[k][m] * *(const strip_floats *)(pattern + m * o->term_stride);
        *at = value;
        power += value * value;
    }
#if VIC_LANES >= 8
    return _mm256_sqrt_ps(power);
#else
    for (int lane = 0; lane < STRIP_LANES; lane++)
        power[lane] = sqrtf(power[lane]);
    return power;
#endif
}

VIC_INLINE float subtract_overlay(vic_strip *restrict strips, float *restrict terms, int term_count,
                                  int count, const vic_overlay *restrict o) {
    strip_floats peaks = {0};
    for (ptrdiff_t s = 0; s < count; s++) {
        unsigned x = strips[s].x - o->left, y = strips[s].y - o->top;
        bool reached = x < (unsigned)o->width && y < (unsigned)o->height;
        VIC_UNROLL
        for (int i = 0; i < VIC_STRIP; i += STRIP_LANES) {
            strip_floats *at = (strip_floats *)(strips[s].values + i), value = *at;
            if (reached) {
                const float *pattern = o->values + (y >> o->row_shift) * o->stride + x + i;
                *at = value = term_count == 1
                                  ? value - o->amounts[0][0] * *(const strip_floats *)pattern
                                  : subtract_patterns(terms + s * term_count * VIC_STRIP + i,
                                                      term_count, pattern, o);
            }
            peaks = raise_peak(peaks, value);
        }
    }
    return largest_lane(peaks);
}

static float subtract(vic_strip *strips, int count, const vic_overlay *overlay) {
    return subtract_overlay(strips, NULL, 1, count, overlay);
}

static float subtract_terms(vic_strip *strips, float *terms, int term_count, int count,
                            const vic_overlay *overlay) {
    switch (term_count) {
    case 2:
        return subtract_overlay(strips, terms, 2, count, overlay);
    case 3:
        return subtract_overlay(strips, terms, 3, count, overlay);
    default:
        return subtract_overlay(strips, terms, term_count, count, overlay);
    }
}

static void strengths(const vic_term_basis *basis, const float *const *terms, float *out,
                      int count) {
    enum {
        BLOCK = 256
    };
    for (int first = 0; first < count; first += BLOCK) {
        int length = VIC_MIN(BLOCK, count - first);
        float power[BLOCK] = {0};
        for (int k = 0; k < basis->measured; k++) {
            float whitened[BLOCK] = {0};
            for (int j = 0; j <= k; j++)
                add_taps(whitened, terms[j] + first, &(vic_tap){0, basis->rows[k][j]}, 1, length);
            for (int i = 0; i < BLOCK; i++)
                power[i] += whitened[i] * whitened[i];
        }
        for (int i = 0; i < length; i++)
            out[first + i] = sqrtf(power[i]);
    }
}

static vic_extremes extremes(const float *values, const uint8_t *states, int count) {
    /* Compared as integers, which order floats of one sign and which compilers vectorise. */
    int32_t highest = 0, lowest = 0, chosen = 0;
    for (int i = 0; i < count; i++) {
        int32_t bits;
        memcpy(&bits, values + i, sizeof bits);
        bits &= -(states[i] != VIC_FORBIDDEN);
        int32_t negated = bits ^ INT32_MIN, size = bits & INT32_MAX & -(states[i] > VIC_ALLOWED);
        highest = VIC_MAX(highest, bits);
        lowest = VIC_MAX(lowest, negated);
        chosen = VIC_MAX(chosen, size);
    }
    float found[3];
    memcpy(found, (int32_t[]){highest, lowest, chosen}, sizeof found);
    return (vic_extremes){found[0], -found[1], found[2]};
}

static void gate(const float *values, const uint8_t *states, float entry, float *out, int count) {
#pragma omp simd
    for (int i = 0; i < count; i++) {
        int needed = fabsf(values[i]) >= entry ? VIC_ALLOWED : VIC_ON_TRIAL;
        out[i] = states[i] >= needed ? values[i] : NAN;
    }
}

const vic_clean_loops VIC_SIMD_NAME(vic_clean_loops) = {
    add_taps, peak, subtract, subtract_terms, strengths, extremes, gate};
