#include "mcmc/moments.h"

#include <string.h>

#include "base/numbers.h"

/* The least power of two for which the batches hold so many draws. */
static long batch_size(long draws) {
    long size = 1;
    while (size * VIC_BATCHES < draws)
        size *= 2;
    return size;
}

/* A batch is `count` sums, and then as many sums of squares. */
static float *batch_of(const vic_moments *m, int chain, long batch) {
    return m->sums + 2 * m->count * (chain * VIC_BATCHES + batch);
}

static void merge_neighbours(const vic_moments *m, int chain) {
    for (int batch = 0; batch < VIC_BATCHES / 2; batch++) {
        float *merged = batch_of(m, chain, batch);
        const float *first = batch_of(m, chain, 2 * batch), *second = first + 2 * m->count;
        for (size_t i = 0; i < 2 * m->count; i++)
            merged[i] = first[i] + second[i];
    }
    memset(batch_of(m, chain, VIC_BATCHES / 2), 0, VIC_BATCHES * m->count * sizeof *m->sums);
}

void vic_moments_add(const vic_moments *m, int chain, long draw, const float *values) {
    long size = batch_size(draw + 1);
    if (size > batch_size(draw))
        merge_neighbours(m, chain);
    float *sums = batch_of(m, chain, draw / size), *squares = sums + m->count;
#pragma omp simd
    for (size_t i = 0; i < m->count; i++) {
        sums[i] += values[i];
        squares[i] += values[i] * values[i];
    }
}

bool vic_moments_are_whole(long draws) {
    return draws >= VIC_LEAST_DRAWS && draws % (2 * batch_size(draws)) == 0;
}

typedef struct {
    double count, sum, squares;
} sums;

static void add(sums *to, double count, double sum, double squares) {
    *to = (sums){to->count + count, to->sum + sum, to->squares + squares};
}

static double variance_of(sums s) {
    return fmax(s.squares - s.sum * s.sum / s.count, 0) / (s.count - 1);
}

vic_marginal vic_moments_of(const vic_moments *m, long draws, size_t quantity) {
    long size = batch_size(draws), half = draws / size / 2;
    sums all = {0}, batch_means = {0}, half_means = {0};
    double within = 0;
    for (int chain = 0; chain < m->chains; chain++) {
        sums halves[2] = {{0}};
        for (long batch = 0; batch * size < draws; batch++) {
            const float *sum = batch_of(m, chain, batch) + quantity;
            add(&all, (double)VIC_MIN(size, draws - batch * size), *sum, sum[m->count]);
            if (batch >= 2 * half)
                continue;
            double mean = *sum / (double)size;
            add(&batch_means, 1, mean, mean * mean);
            add(&halves[batch >= half], (double)size, *sum, sum[m->count]);
        }
        for (int k = 0; k < 2; k++) {
            double mean = halves[k].sum / halves[k].count;
            add(&half_means, 1, mean, mean * mean);
            within += variance_of(halves[k]) / (2 * m->chains);
        }
    }
    vic_marginal summary = {all.sum / all.count, sqrt(variance_of(all)), 1, all.count};
    if (summary.sd > 0) {
        double pooled = within * (1 - 1 / (double)(half * size)) + variance_of(half_means);
        summary.rhat = sqrt(pooled / fmax(within, 1e-12 * pooled));
        summary.ess =
            fmin(all.count, batch_means.count * variance_of(all) / variance_of(batch_means));
    }
    return summary;
}
