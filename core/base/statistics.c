#include "base/statistics.h"

#include <stdbool.h>
#include <string.h>

#include "base/numbers.h"
#include "base/reductions.h"

enum {
    LEAST_PIECE = 1 << 17,
    MOST_PIECES = 256,
    ROBUST_SAMPLES = 1 << 15,
    BUCKET_BITS = 12,
};

/* Pieces depend on the count alone, so that sums do not depend on the threads. */
static size_t piece_count(size_t count) {
    return VIC_CLAMP(count / LEAST_PIECE, 1, MOST_PIECES);
}

static const vic_reduction_loops *loops(void) {
    static const vic_reduction_loops *_Atomic picked;
    if (!picked)
        picked = VIC_SIMD_PICK(vic_reductions);
    return picked;
}

void vic_multiply(float *values, size_t count, double factor) {
    size_t pieces = piece_count(count);
#pragma omp parallel for if (pieces > 1)
    for (size_t piece = 0; piece < pieces; piece++) {
        size_t begin = count * piece / pieces, end = count * (piece + 1) / pieces;
        loops()->multiply(values + begin, end - begin, factor);
    }
}

/* The pieces' results are added, or else the largest is taken. Either way, NaN wins. */
static double reduce(vic_reduction *loop, bool adds, const float *values, size_t count) {
    size_t pieces = piece_count(count);
    if (pieces == 1)
        return loop(values, count);
    double results[MOST_PIECES], total = 0;
#pragma omp parallel for
    for (size_t piece = 0; piece < pieces; piece++) {
        size_t begin = count * piece / pieces, end = count * (piece + 1) / pieces;
        results[piece] = loop(values + begin, end - begin);
    }
    for (size_t piece = 0; piece < pieces; piece++)
        total =
            adds || isnan(results[piece]) ? total + results[piece] : VIC_MAX(results[piece], total);
    return total;
}

double vic_sum(const float *values, size_t count) {
    return reduce(loops()->sum, true, values, count);
}

double vic_rms(const float *values, size_t count) {
    return sqrt(reduce(loops()->sum_of_squares, true, values, count) / (double)count);
}

float vic_peak(const float *values, size_t count) {
    return (float)reduce(loops()->peak, false, values, count);
}

/* The leading bits of a float, in the order of the values. */
static unsigned bucket_of(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (bits ^ (-(bits >> 31) | 1u << 31)) >> (32 - BUCKET_BITS);
}

/* Moves to the front the values that share a bucket with that of this rank, and gives their number
   and its rank among them. Unlike comparisons, this takes few branches that are hard to foresee. */
static size_t narrow_down(float *values, size_t count, ptrdiff_t *rank) {
    uint32_t sizes[1 << BUCKET_BITS] = {0};
    for (size_t i = 0; i < count; i++)
        sizes[bucket_of(values[i])]++;
    unsigned bucket = 0;
    while (*rank >= sizes[bucket])
        *rank -= sizes[bucket++];
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        float value = values[i];
        if (bucket_of(value) == bucket) {
            values[i] = values[kept];
            values[kept++] = value;
        }
    }
    return kept;
}

float vic_quantile(float *values, size_t count, double fraction) {
    ptrdiff_t rank = lround(fraction * ((double)count - 1));
    if (count >= 1 << BUCKET_BITS && count <= UINT32_MAX)
        count = narrow_down(values, count, &rank);
    ptrdiff_t low = 0, high = (ptrdiff_t)count - 1;
    while (low < high) {
        float pivot = values[rank];
        ptrdiff_t left = low, right = high;
        while (left <= right) {
            while (left < high && values[left] < pivot)
                left++;
            while (right > low && pivot < values[right])
                right--;
            if (left <= right) {
                float swapped = values[left];
                values[left++] = values[right];
                values[right--] = swapped;
            }
        }
        if (right < rank)
            low = left;
        if (rank < left)
            high = right;
    }
    return values[rank];
}

double vic_robust_sigma(const float *values, size_t count) {
    return vic_robust_sigma_within(values, NULL, count);
}

double vic_robust_sigma_within(const float *values, const uint8_t *within, size_t count) {
    float sample[ROBUST_SAMPLES] = {0};
    /* An odd stride does not keep to the same columns of an image. */
    size_t stride = VIC_CEIL_DIV(count, ROBUST_SAMPLES) | 1, taken = 0;
    for (size_t i = 0; i < count; i += stride)
        if (!within || within[i])
            sample[taken++] = values[i];
    if (!taken)
        return 0;
    float median = vic_quantile(sample, taken, 0.5);
    for (size_t i = 0; i < taken; i++)
        sample[i] = fabsf(sample[i] - median);
    return 1.4826 * vic_quantile(sample, taken, 0.5);
}
