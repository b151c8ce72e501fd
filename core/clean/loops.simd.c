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

static float subtract(vic_strip *strips, int count, const vic_overlay *overlay) {
    const vic_overlay o = *overlay;
    strip_floats peaks = {0};
    for (vic_strip *strip = strips; strip < strips + count; strip++) {
        unsigned x = strip->x - o.left, y = strip->y - o.top;
        bool reached = x < (unsigned)o.width && y < (unsigned)o.height;
        VIC_UNROLL
        for (int i = 0; i < VIC_STRIP; i += STRIP_LANES) {
            strip_floats *at = (strip_floats *)(strip->values + i), value = *at;
            if (reached)
                *at = value -=
                    o.amount *
                    *(const strip_floats *)(o.values + (y >> o.row_shift) * o.stride + x + i);
            peaks = raise_peak(peaks, value);
        }
    }
    return largest_lane(peaks);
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

const vic_clean_loops VIC_SIMD_NAME(vic_clean_loops) = {add_taps, peak, subtract, extremes, gate};
