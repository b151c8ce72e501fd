/* Station phases cancel around a triangle. So if closure phases stay the same from one time to
   another, the source is compact on the scale of the baselines' motion, and the baseline phases
   must stay the same too, but for the turning that its offset from the centre gives. Likewise, if
   closure phases are 0, the baseline phases must be those of a point. */
#include "calibrate/phase_check.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/quantity.h"
#include "calibrate/blocks.h"
#include "calibrate/fringe_search.h"
#include "calibrate/sampling.h"

enum {
    MOST_FRINGES = 1024,
    FEWEST_FRINGES = 30,
    LAG_FACTOR = 4,
};

#define LONGEST_LAG 3600.0
#define LONGEST_BLOCK 700.0
#define HALF_WEIGHT_SNR 3.0

/* Two equal sources far apart reach 0.25 between times, and 0.5 at one time. */
#define STEADY_CLOSURE 0.5
#define POINT_CLOSURE 0.75

/* Noise that leaves closure phases a coherence c leaves baselines its cube root. Data fail below
   this share of that, which station errors of about 35 degrees rms reach. */
#define LEAST_COHERENCE_SHARE 0.5

/* Sky fringes are smooth however fast they turn; random phases are not. */
#define SMOOTH_COHERENCE 0.3

typedef struct {
    const vic_blocks *blocks;
    double variance_scale;
    vic_fringe *fringes; /* room for MOST_FRINGES */
    vic_direction source;
    bool located; /* steady fringes have vouched for `source` */
    bool settled; /* the source is too far away to locate, so nothing more can be said */
} inquiry;

typedef struct {
    size_t fringe_count;
    double closure, triangle_weight; /* weighted sum of cosines, and of the weights */
    double lag;                      /* weighted sum of seconds */
} comparison;

static double squared(double complex z) {
    return creal(z) * creal(z) + cimag(z) * cimag(z);
}

static double uv_length(const double *uvw) {
    return sqrt(uvw[0] * uvw[0] + uvw[1] * uvw[1]);
}

static const vic_block_cell *block_at(const vic_blocks *blocks, size_t index) {
    return blocks->cells + index * blocks->baseline_count;
}

typedef struct {
    vic_fringe fringe;
    double trust;  /* from 0 for noise to 1 for a sharp phase */
    double length; /* wavelengths */
    double reach;  /* a triangle counts only if its shortest side exceeds this */
} side;

/* The phase of `later` against `earlier`, or against 0 if they are the same cell. */
static side compare_cells(const vic_block_cell *earlier, const vic_block_cell *later,
                          double variance_scale) {
    double powers[] = {squared(earlier->value), squared(later->value)};
    if (powers[0] == 0 || powers[1] == 0)
        return (side){0};
    bool alone = earlier == later;
    double complex product = alone ? later->value : later->value * conj(earlier->value);
    double noise = variance_scale * (earlier->weight / powers[0] + later->weight / powers[1]) / 2;
    side s = {.fringe.phasor = product / sqrt(squared(product)),
              .trust = 1 / (1 + HALF_WEIGHT_SNR * HALF_WEIGHT_SNR * noise),
              .length = uv_length(later->uvw) / later->weight};
    for (int axis = 0; axis < 3; axis++)
        s.fringe.uvw[axis] =
            later->uvw[axis] / later->weight - (alone ? 0 : earlier->uvw[axis] / earlier->weight);
    /* A triangle with a very short side closes on any sky. */
    s.reach = VIC_CLAMP(uv_length(s.fringe.uvw), 0.01 * s.length, 0.25 * s.length);
    return s;
}

static void add_triangle(side *ab, side *bc, side *ac, double lag, comparison *sums) {
    double weight = ab->trust * bc->trust * ac->trust;
    if (weight == 0 || VIC_MIN(ab->length, VIC_MIN(bc->length, ac->length)) <=
                           VIC_MAX(ab->reach, VIC_MAX(bc->reach, ac->reach)))
        return;
    sums->closure +=
        weight * creal(ab->fringe.phasor * bc->fringe.phasor * conj(ac->fringe.phasor));
    sums->triangle_weight += weight;
    sums->lag += weight * lag;
    ab->fringe.weight += weight;
    bc->fringe.weight += weight;
    ac->fringe.weight += weight;
}

static void compare_blocks(inquiry *q, size_t earlier, size_t later, comparison *sums) {
    const vic_blocks *blocks = q->blocks;
    side sides[VIC_BLOCK_BASELINES];
    for (int i = 0; i < blocks->baseline_count; i++)
        sides[i] = compare_cells(block_at(blocks, earlier) + i, block_at(blocks, later) + i,
                                 q->variance_scale);
    for (int c = 2; c < blocks->station_count; c++)
        for (int b = 1; b < c; b++)
            for (int a = 0; a < b; a++)
                add_triangle(&sides[vic_block_baseline(a, b)], &sides[vic_block_baseline(b, c)],
                             &sides[vic_block_baseline(a, c)],
                             blocks->time[later] - blocks->time[earlier], sums);
    for (int i = 0; i < blocks->baseline_count; i++)
        if (sides[i].fringe.weight > 0)
            q->fringes[sums->fringe_count++] = sides[i].fringe;
}

/* Compares blocks that lie `lag` apart, spread over the observation. */
static comparison compare_at_lag(inquiry *q, size_t lag) {
    const vic_blocks *blocks = q->blocks;
    comparison sums = {0};
    size_t starts = blocks->count - lag;
    size_t pairs = VIC_MIN(starts, (size_t)(MOST_FRINGES / blocks->baseline_count));
    for (size_t i = 0; i < pairs; i++) {
        size_t start = vic_sample_index(i, pairs, starts);
        if (blocks->time[start + lag] - blocks->time[start] <= LONGEST_LAG)
            compare_blocks(q, start, start + lag, &sums);
    }
    return sums;
}

/* How many equally weighted fringes would tell as much. */
static double effective_count(const vic_fringe *fringes, size_t count) {
    double sum = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        sum += fringes[i].weight;
        squares += fringes[i].weight * fringes[i].weight;
    }
    return squares > 0 ? sum * sum / squares : 0;
}

static double complex unit(double complex z) {
    return z == 0 ? 0 : z / sqrt(squared(z));
}

/* The mean cosine of the third difference of phase, which no direction enters. */
static double smoothness(const vic_blocks *blocks, size_t lag) {
    double sum = 0, count = 0;
    size_t step = lag * blocks->baseline_count, cells = blocks->count * blocks->baseline_count;
    for (size_t i = 0; i + 3 * step < cells; i++) {
        const vic_block_cell *cell = blocks->cells + i;
        double complex inner = unit(cell[step].value * conj(cell[2 * step].value));
        double complex outer = unit(cell[3 * step].value * conj(cell[0].value));
        sum += creal(outer * inner * inner * inner);
        count += outer != 0 && inner != 0;
    }
    return count > 0 ? sum / count : 0;
}

static vic_status refuse(double closure, double coherence, double lag, vic_error *error) {
    char evidence[128] = "closure phases are those of a point source";
    if (lag > 0)
        snprintf(evidence, sizeof evidence, "closure phases hold steady over %s",
                 VIC_QUANTITY_TEXT(round(lag), VIC_TIME));
    return VIC_FAIL(error, VIC_UNCALIBRATED,
                    "the phases are not calibrated: %s (coherence %.2f) but baseline phases fit no "
                    "source position (%.2f); self-calibrate first, or use --niter 0 for the dirty "
                    "image",
                    evidence, closure, coherence);
}

/* A lag of 0 tests the phases themselves. */
static vic_status check_lag(inquiry *q, size_t lag, vic_error *error) {
    comparison sums = compare_at_lag(q, lag);
    double count = effective_count(q->fringes, sums.fringe_count);
    if (count < FEWEST_FRINGES)
        return VIC_OK;
    double closure = sums.closure / sums.triangle_weight;
    double coherence = vic_fringe_coherence(q->fringes, sums.fringe_count, q->source);
    if (closure < (lag ? STEADY_CLOSURE : POINT_CLOSURE) + 1 / sqrt(count))
        return VIC_OK;
    double least = LEAST_COHERENCE_SHARE * cbrt(closure);
    if (coherence < least) {
        VIC_TRY(vic_search_fringes(q->fringes, sums.fringe_count, &q->source, error));
        coherence = vic_fringe_coherence(q->fringes, sums.fringe_count, q->source);
    }
    if (coherence >= least) {
        q->located = true;
        return VIC_OK;
    }
    q->settled = lag && smoothness(q->blocks, lag) > SMOOTH_COHERENCE;
    return q->settled ? VIC_OK : refuse(closure, coherence, sums.lag / sums.triangle_weight, error);
}

/* Lags rise so that each narrows down the source's position for the next. */
static vic_status check_lags(inquiry *q, vic_error *error) {
    q->located = false;
    for (size_t lag = 1; lag < q->blocks->count && !q->settled; lag *= LAG_FACTOR)
        VIC_TRY(check_lag(q, lag, error));
    return q->located && !q->settled ? check_lag(q, 0, error) : VIC_OK;
}

vic_status vic_check_phases(const vic_visibilities *visibilities, double variance_scale,
                            vic_error *error) {
    VIC_AUTO_PTR(vic_blocks) blocks = NULL;
    VIC_TRY(vic_blocks_create(visibilities, &blocks, error));
    VIC_AUTO vic_fringe *fringes = VIC_NEW(vic_fringe, MOST_FRINGES);
    if (!fringes)
        return VIC_OUT_OF_MEMORY(error);
    inquiry q = {.blocks = blocks, .variance_scale = variance_scale, .fringes = fringes};
    /* Longer blocks reach fainter sources. */
    do
        VIC_TRY(check_lags(&q, error));
    while (!q.settled && blocks->step * LAG_FACTOR <= LONGEST_BLOCK &&
           vic_blocks_merge(blocks, LAG_FACTOR));
    return VIC_OK;
}
