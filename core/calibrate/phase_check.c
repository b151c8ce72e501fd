/* Station phases cancel around a triangle. So if closure phases stay the same from one time to
   another, the source is compact on the scale of the baselines' motion, and the baseline phases
   must stay the same too, but for the turning that its offset from the centre gives. Likewise, if
   closure phases are 0, the baseline phases must be those of a point. */
#include "calibrate/phase_check.h"

#include <stdio.h>

#include "calibrate/blocks.h"
#include "calibrate/fringe_search.h"
#include "calibrate/sampling.h"
#include "calibrate/twins.h"

enum {
    MOST_FRINGES = 1024,
    FEWEST_FRINGES = 30,
    LAG_FACTOR = 4,
};

/* Seconds. The search covers some 400 beams at FIRST_LAG; a steady lag bounds the source's offset
   enough for lags LAG_REACH times as long, and from LOCATING_LAG on for the phases themselves. */
#define FIRST_LAG 700.0
#define LONGEST_LAG 3600.0
#define LAG_REACH 64
#define LOCATING_LAG 200.0
#define LONGEST_BLOCK 700.0

#define HALF_WEIGHT_SNR 3.0

/* Two equal sources far apart reach 0.25 between times, and 0.5 at one time. */
#define STEADY_CLOSURE 0.4
#define POINT_CLOSURE 0.75

/* Noise that leaves closure phases a coherence c leaves baselines its cube root. Data fail below
   this share of that, which station errors of about 35 degrees rms reach. */
#define LEAST_COHERENCE_SHARE 0.5

#define STEADY_COHERENCE 0.7

/* Sky fringes are smooth however fast they turn: their third differences keep about the cube of
   the closure coherence. Phases count as smooth above this share of that. */
#define SMOOTH_SHARE 0.6

typedef struct {
    const vic_blocks *blocks;
    double variance_scale;
    vic_fringe *fringes; /* room for MOST_FRINGES */
    double steady_lag;   /* the longest, in seconds, over which phases barely moved; 0 if none */
    vic_steadiness steadiness; /* at that lag */
    bool off_centre; /* a source far from the centre explains the phases, which ends the inquiry */
} inquiry;

typedef struct {
    size_t fringe_count;
    double closure, triangle_weight; /* weighted sum of cosines, and of the weights */
    double lag;                      /* weighted sum of seconds */
} comparison;

typedef struct {
    vic_fringe fringe;
    double trust;  /* from 0 for noise to 1 for a sharp phase */
    double length; /* wavelengths */
    double reach;  /* a triangle counts only if its shortest side exceeds this */
} side;

/* The phase of `later` against `earlier`, or against 0 if they are the same cell. */
static side compare_cells(const vic_block_cell *earlier, const vic_block_cell *later,
                          double variance_scale) {
    double powers[] = {vic_squared(earlier->value), vic_squared(later->value)};
    if (powers[0] == 0 || powers[1] == 0)
        return (side){0};
    bool alone = earlier == later;
    double complex product = alone ? later->value : later->value * conj(earlier->value);
    double noise = variance_scale * (earlier->weight / powers[0] + later->weight / powers[1]) / 2;
    side s = {.fringe.phasor = product / sqrt(vic_squared(product)),
              .trust = 1 / (1 + vic_squared(HALF_WEIGHT_SNR * HALF_WEIGHT_SNR * noise)),
              .length = vic_uv_length(later->uvw) / later->weight};
    for (int axis = 0; axis < 3; axis++)
        s.fringe.uvw[axis] =
            later->uvw[axis] / later->weight - (alone ? 0 : earlier->uvw[axis] / earlier->weight);
    /* A triangle with a very short side closes on any sky. */
    s.reach = VIC_CLAMP(vic_uv_length(s.fringe.uvw), 0.01 * s.length, 0.25 * s.length);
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
        sides[i] = compare_cells(vic_block_at(blocks, earlier) + i, vic_block_at(blocks, later) + i,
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
    double longest = VIC_CLAMP(LAG_REACH * q->steady_lag, FIRST_LAG, LONGEST_LAG);
    for (size_t i = 0; i < pairs; i++) {
        size_t start = vic_sample_index(i, pairs, starts);
        if (blocks->time[start + lag] - blocks->time[start] <= longest)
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
    return z == 0 ? 0 : z / sqrt(vic_squared(z));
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

static vic_status refuse(const char *evidence, vic_error *error) {
    return VIC_FAIL(error, VIC_UNCALIBRATED,
                    "the phases are not calibrated: %s; solve for them with --selfcal vlbi, or use "
                    "--niter 0 for the dirty image",
                    evidence);
}

static vic_status refuse_by_closure(double closure, double coherence, double lag,
                                    vic_error *error) {
    char kind[64] = "are those of a point source", evidence[256];
    if (lag > 0)
        snprintf(kind, sizeof kind, "hold steady over %.0f s", ceil(lag));
    snprintf(evidence, sizeof evidence,
             "closure phases %s (coherence %.2f) but baseline phases fit no source position (%.2f)",
             kind, closure, coherence);
    return refuse(evidence, error);
}

/* A lag of 0 tests the phases themselves. */
static vic_status check_lag(inquiry *q, size_t lag, vic_error *error) {
    comparison sums = compare_at_lag(q, lag);
    double count = effective_count(q->fringes, sums.fringe_count);
    if (count < FEWEST_FRINGES)
        return VIC_OK;
    double closure = sums.closure / sums.triangle_weight, seconds = sums.lag / sums.triangle_weight;
    double coherence = vic_fringe_coherence(q->fringes, sums.fringe_count);
    if (closure < (lag ? STEADY_CLOSURE : POINT_CLOSURE) + 1 / sqrt(count))
        return VIC_OK;
    double least = LEAST_COHERENCE_SHARE * cbrt(closure);
    if (lag && coherence >= STEADY_COHERENCE && seconds > q->steady_lag) {
        q->steady_lag = seconds;
        q->steadiness = vic_measure_steadiness(q->fringes, sums.fringe_count);
    }
    if (coherence >= least)
        return VIC_OK;
    double best;
    VIC_TRY(vic_search_fringes(q->fringes, sums.fringe_count, least, &best, error));
    /* With no steady lag to bound it, the source may lie beyond the search. */
    double smooth = fmax(SMOOTH_SHARE * pow(closure, 3), 1.5 / sqrt(count));
    if (best < least && (q->steady_lag > 0 || smoothness(q->blocks, lag) < smooth))
        return refuse_by_closure(closure, best, seconds, error);
    q->off_centre = coherence < least / 2;
    return VIC_OK;
}

static vic_status check_twins(const inquiry *q, vic_error *error) {
    double angle = vic_twin_mismatch(q->blocks, q->steadiness, q->variance_scale);
    if (angle == 0)
        return VIC_OK;
    char evidence[256];
    snprintf(evidence, sizeof evidence,
             "neighbouring stations measure the same visibilities with phases %.0f degrees apart",
             angle / VIC_DEGREE);
    return refuse(evidence, error);
}

/* Lags rise, so that each bounds the source's offset for the next. */
static vic_status check_blocks(inquiry *q, vic_error *error) {
    for (size_t lag = 1; lag < q->blocks->count && !q->off_centre; lag *= LAG_FACTOR)
        VIC_TRY(check_lag(q, lag, error));
    if (q->off_centre || q->steady_lag == 0)
        return VIC_OK;
    VIC_TRY(check_twins(q, error));
    return q->steady_lag >= LOCATING_LAG ? check_lag(q, 0, error) : VIC_OK;
}

vic_status vic_check_phases(const vic_visibilities *visibilities, double variance_scale,
                            vic_error *error) {
    VIC_AUTO_PTR(vic_blocks) blocks = NULL;
    VIC_TRY(vic_blocks_create(visibilities, variance_scale, &blocks, error));
    VIC_AUTO vic_fringe *fringes = VIC_NEW(vic_fringe, MOST_FRINGES);
    if (!fringes)
        return VIC_OUT_OF_MEMORY(error);
    inquiry q = {.blocks = blocks, .variance_scale = variance_scale, .fringes = fringes};
    /* Longer blocks reach fainter sources. */
    do
        VIC_TRY(check_blocks(&q, error));
    while (!q.off_centre && blocks->step * LAG_FACTOR <= LONGEST_BLOCK &&
           vic_blocks_merge(blocks, LAG_FACTOR));
    return VIC_OK;
}
