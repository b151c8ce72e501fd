/* The station gains of several solution intervals, solved side by side in the lanes of vectors.
   A baseline measures V = g[a] conj(g[b]) M + noise, where M is the model's visibility. */
#ifndef VIC_SELFCAL_BATCH_H
#define VIC_SELFCAL_BATCH_H

#include <stdbool.h>

#include "base/memory.h"
#include "base/simd.h"
#include "selfcal/arithmetic.h"

enum {
    VIC_BATCH = 16
};

typedef struct {
    _Alignas(64) float lane[VIC_BATCH];
} vic_lanes;

/* All that the gains need to know of some visibilities of one baseline. */
typedef struct {
    vic_complex cross; /* the sum of weight V conj(M) */
    float power;       /* the sum of weight |M|^2 */
} vic_match;

/* For stations a < b, at b (b - 1) / 2 + a. */
typedef struct {
    vic_lanes cross_re, cross_im, power;
    vic_lanes curvature[2]; /* work space */
} vic_batch_pair;

typedef struct {
    vic_lanes re, im;                                          /* the gain */
    vic_lanes slope[2], diagonal[2], step, direction, product; /* work space */
} vic_batch_station;

typedef struct {
    int station_count;
    vic_batch_pair *pairs;
    vic_batch_station *stations;
} vic_batch;

/* What is known of a station's gain beforehand, as 1 / variance in the units of the weights. */
typedef struct {
    float phase;     /* about 0 radians; 0 leaves it free */
    float amplitude; /* of its logarithm, about 0 */
} vic_gain_prior;

/* With no matches, and gains of 1. NULL if out of memory. */
vic_batch *vic_batch_create(int station_count);
void vic_batch_free(vic_batch *batch);
VIC_DEFINE_AUTO(vic_batch)

void vic_batch_clear_matches(vic_batch *batch);

static inline vic_batch_pair *vic_batch_pair_of(const vic_batch *batch, int a, int b) {
    int low = VIC_MIN(a, b), high = VIC_MAX(a, b);
    return &batch->pairs[(size_t)high * (high - 1) / 2 + low];
}

static inline void vic_batch_add(vic_batch *batch, int lane, int a, int b, vic_match match) {
    vic_batch_pair *pair = vic_batch_pair_of(batch, a, b);
    pair->cross_re.lane[lane] += match.cross.re;
    pair->cross_im.lane[lane] += a < b ? match.cross.im : -match.cross.im;
    pair->power.lane[lane] += match.power;
}

static inline vic_match vic_batch_match(const vic_batch *batch, int lane, int a, int b) {
    const vic_batch_pair *pair = vic_batch_pair_of(batch, a, b);
    float im = pair->cross_im.lane[lane];
    return (vic_match){{pair->cross_re.lane[lane], a < b ? im : -im}, pair->power.lane[lane]};
}

static inline vic_complex vic_batch_gain(const vic_batch *batch, int lane, int station) {
    return (vic_complex){batch->stations[station].re.lane[lane],
                         batch->stations[station].im.lane[lane]};
}

/* Starts again, from amplitudes of 1 and from phases that follow the strongest baselines. No
   iteration is sure to find those, if they may be anything. */
void vic_batch_seed(vic_batch *batch, const vic_gain_prior *priors);

typedef struct {
    /* Newton steps from the present gains, with a prior for each station. Returns what the priors
       then add to half of chi-squared. */
    double (*refine)(vic_batch *batch, const vic_gain_prior *priors, bool fits_amplitudes,
                     int steps);
} vic_batch_loops;

VIC_SIMD_DECLARE(vic_batch_loops, vic_batch_solver);

#endif
