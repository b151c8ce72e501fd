#include "clean/clean.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/statistics.h"
#include "clean/clark.h"
#include "clean/goal.h"
#include "clean/hogbom.h"
#include "clean/ledger.h"
#include "clean/sidelobes.h"
#include "clean/tune.h"

/* A cycle lowers the peak to a fraction of what it was: tclean's bounds, and the least sidelobe
   level that is assumed, since a cycle that goes less deep follows fewer positions. */
#define LEAST_FRACTION 0.05
#define MOST_FRACTION 0.8
#define LEAST_SIDELOBE TUNE("SL", 0.3)
/* The residual is made exact before its error reaches this part of the level being cleaned. */
#define TOLERATED_ERROR TUNE("TE", 0.3)
#define MOST_MARGIN TUNE("MM", 0.05)
/* A peak residual this far above the lowest level so far is divergence. */
#define DIVERGENCE 1.3
/* So is a component's position that is left this far above the level that its cycle reached. */
#define MISJUDGEMENT TUNE("MJ", 2)
/* CLEAN has stalled if the level does not fall to this fraction within PATIENCE cycles. */
#define PROGRESS 0.9
/* The PSF patch grows until the sidelobes outside it are below this. */
#define NEGLIGIBLE_SIDELOBE TUNE("NS", 0.03)
enum {
    PATIENCE = 10,
    MOST_CAUTION = 4,
    MOST_ROLLBACKS = 16,
    SUCCESSES_TO_RELAX = 4,
    MOST_REACH = 256,
    FIRST_ALLOWANCE = 200,
    LEAST_ALLOWANCE = 25,
    MOST_ALLOWANCE = 12800,
};

typedef struct {
    const vic_problem *problem;
    const vic_clean_settings *settings;
    vic_outcome *outcome;
    vic_scales *scales;
    vic_ledger *ledger;
    vic_hogbom *hogbom;       /* either this, */
    vic_couplings *couplings; /* or this */
    float *step;
    double sidelobe;
    vic_goal goal;

    double lowest; /* the lowest peak of any scale since the residual was exact */
    struct {
        vic_goal goal;
        long iterations;
        double peak;
    } exact;     /* how things stood then */
    int caution; /* each degree halves the gain and the depth of a cycle */
    int successes;
    double allowance; /* the most components in a cycle, times the gain */
    double milestone; /* the level when progress was last made */
    double idleness;  /* cycles since then */
    double progress;
} cleaner;

static void release_cleaner(cleaner *c) {
    vic_scales_free(c->scales);
    vic_ledger_free(c->ledger);
    vic_hogbom_free(c->hogbom);
    vic_couplings_free(c->couplings);
    free(c->step);
}

static vic_status check_settings(const vic_clean_settings *s, vic_error *error) {
    if (!(s->gain > 0 && s->gain <= 1))
        return VIC_FAIL(error, VIC_BAD_PARAMETER, "gain must be above 0 and at most 1");
    if (!(s->threshold >= 0 && s->nsigma >= 0))
        return VIC_FAIL(error, VIC_BAD_PARAMETER, "threshold and nsigma must not be negative");
    if (!(s->cyclefactor > 0))
        return VIC_FAIL(error, VIC_BAD_PARAMETER, "cyclefactor must be above 0");
    if (s->scale_count < 0 || s->scale_count > VIC_MAX_SCALES)
        return VIC_FAIL(error, VIC_BAD_PARAMETER, "there may be at most %d scales", VIC_MAX_SCALES);
    for (int i = 0; i < s->scale_count; i++)
        if (!(s->scales[i] >= 0))
            return VIC_FAIL(error, VIC_BAD_PARAMETER, "scales must not be negative");
    return VIC_OK;
}

static int choose_reach(const vic_problem *problem) {
    int reach = TUNE("RE", 128);
    while (reach < MOST_REACH && vic_exterior_sidelobe(problem, reach) > NEGLIGIBLE_SIDELOBE)
        reach *= 2;
    DEBUG("reach %d\n", reach);
    return reach;
}

static vic_status prepare(cleaner *c, vic_error *error) {
    const vic_problem *problem = c->problem;
    c->sidelobe = vic_sidelobe_level(problem);
    DEBUG("sidelobe %g\n", c->sidelobe);
    VIC_TRY(vic_scales_create(problem, c->settings, &c->scales, error));
    VIC_TRY(vic_ledger_create(problem, c->sidelobe, &c->ledger, error));
    c->step = VIC_NEW(float, vic_pixel_count(problem->geometry));
    if (!c->step)
        return VIC_OUT_OF_MEMORY(error);
    if (c->settings->algorithm == VIC_HOGBOM)
        return vic_hogbom_create(problem, c->ledger->convolver, &c->hogbom, error);
    return vic_couplings_create(c->scales, choose_reach(problem), &c->couplings, error);
}

static double highest_peak(const cleaner *c) {
    const vic_scale *scales = c->scales->scales;
    double peak = scales[0].size > 0 ? vic_masked_peak(c->problem, c->problem->residual) : 0;
    for (int s = 0; s < c->scales->count; s++)
        peak = fmax(peak, vic_scale_peak(&scales[s]) * scales[s].weight);
    return peak;
}

/* Takes in new views. */
static void take_stock(cleaner *c) {
    vic_goal_update(&c->goal, c->problem, c->settings, c->scales);
    double peak = highest_peak(c);
    c->lowest = fmin(c->lowest, peak);
    if (c->ledger->is_exact) {
        c->exact.goal = c->goal;
        c->exact.iterations = c->outcome->iterations;
        c->exact.peak = c->lowest;
    }
    if (c->goal.level > 0) {
        double done =
            log(c->goal.first_peak / c->goal.level) / log(c->goal.first_peak / c->goal.final_level);
        if (c->settings->niter > 0)
            done = fmax(done, (double)c->outcome->iterations / (double)c->settings->niter);
        c->progress = fmin(fmax(c->progress, done), 1);
    }
    DEBUG("cycle %d its %ld level %g peak %g noise %g deep %g err %g caution %d\n",
          c->outcome->cycles, c->outcome->iterations, c->goal.level, peak, c->goal.noise,
          (double)c->goal.is_deep, vic_ledger_error(c->ledger), c->caution);
}

static void count_rollback(cleaner *c) {
    c->outcome->rollbacks++;
    c->caution++;
    c->successes = 0;
}

static vic_status major_cycle(cleaner *c, vic_error *error) {
    bool kept;
    VIC_TRY(vic_ledger_verify(c->ledger, DIVERGENCE * c->exact.peak, &kept, error));
    vic_scales_settle(c->scales, kept ? VIC_CHOSEN : VIC_ALLOWED);
    if (!kept) {
        count_rollback(c);
        c->goal = c->exact.goal;
        c->outcome->iterations = c->exact.iterations;
    }
    c->lowest = c->exact.peak;
    VIC_TRY(vic_scales_look(c->scales, error));
    take_stock(c);
    if (c->goal.level > c->milestone / PROGRESS && (!kept || c->goal.level < c->exact.peak))
        c->milestone = c->goal.level;
    return VIC_OK;
}

static double cycle_fraction(const cleaner *c) {
    double fraction = c->settings->cyclefactor * fmax(c->sidelobe, LEAST_SIDELOBE);
    double error_rate = c->ledger->error_rate * c->ledger->correction;
    fraction = fmax(fraction, error_rate / (error_rate + TOLERATED_ERROR));
    return 1 - ldexp(1 - VIC_CLAMP(fraction, LEAST_FRACTION, MOST_FRACTION), -c->caution);
}

static vic_cycle plan_cycle(const cleaner *c) {
    const vic_clean_settings *settings = c->settings;
    vic_cycle cycle = {.gain = ldexp(settings->gain, -c->caution),
                       .progress = c->progress,
                       .step = c->step,
                       .reached = INFINITY};
    cycle.most_iterations = (long)fmin(c->allowance / settings->gain, INT_MAX);
    if (settings->niter >= 0)
        cycle.most_iterations =
            VIC_MIN(cycle.most_iterations, settings->niter - c->outcome->iterations);
    double floor = cycle_fraction(c) * c->goal.level;
    /* Going below the goal by the residual's error saves going back to the visibilities twice. */
    double margin = fmin(vic_ledger_error(c->ledger) / c->goal.final_level, MOST_MARGIN);
    for (int s = 0; s < c->scales->count; s++) {
        float weight = c->scales->scales[s].weight;
        cycle.floor[s] = fmax((1 - margin) * c->goal.floor[s], floor / weight);
        cycle.highest_floor = fmaxf(cycle.highest_floor, cycle.floor[s] * weight);
        cycle.entry[s] = c->goal.entry[s];
    }
    return cycle;
}

/* The highest peak where there is a component, over the level that the cycle believes it reached.
 */
static double misjudgement(const cleaner *c, const vic_cycle *cycle) {
    double believed = cycle->reached, found = 0;
    for (int s = 0; s < c->scales->count; s++) {
        const vic_scale *scale = &c->scales->scales[s];

        found = fmax(found, scale->extremes.chosen * scale->weight);
    }
    DEBUG("misjudged %.2f\n", found / believed);
    return found / believed;
}

/* The errors of the PSF patches build up with every component, the faster the more crowded the sky.
 */
static void adapt_allowance(cleaner *c, const vic_cycle *cycle, double misjudged) {
    double used = (double)cycle->iterations * c->settings->gain;
    if (misjudged > TUNE("M2", 1.5))
        c->allowance = fmax(used / 2, LEAST_ALLOWANCE);
    else if (misjudged < TUNE("M1", 1.15) && cycle->iterations == cycle->most_iterations)
        c->allowance = fmin(2 * c->allowance, MOST_ALLOWANCE);
}

/* A cycle that was cut short counts for less, as a sky that fills the image is slow to lower. */
static double idleness(const cleaner *c, const vic_cycle *cycle) {
    double beam = vic_beam_pixels(c->problem);
    double beams = (double)vic_pixel_count(c->problem->geometry) / (beam * beam);
    return cycle->iterations < cycle->most_iterations ? 1 : fmin(c->allowance / (0.03 * beams), 1);
}

static vic_status minor_cycle(cleaner *c, vic_error *error) {
    vic_cycle cycle = plan_cycle(c);
    VIC_TRY(vic_cycle_report(c->problem, &cycle, error));
    memset(c->step, 0, vic_pixel_count(c->problem->geometry) * sizeof *c->step);
    VIC_TRY(c->hogbom ? vic_hogbom_cycle(c->hogbom, &c->scales->scales[0], &cycle, error)
                      : vic_clark_cycle(c->problem, c->scales, c->couplings, &cycle, error));
    c->outcome->cycles++;
    bool kept = vic_ledger_try(c->ledger, c->step);
    vic_status status = vic_scales_look(c->scales, error);
    double misjudged = misjudgement(c, &cycle);
    adapt_allowance(c, &cycle, misjudged);
    kept = kept && status == VIC_OK && misjudged <= MISJUDGEMENT &&
           highest_peak(c) <= DIVERGENCE * c->lowest;
    if (kept)
        vic_ledger_keep(c->ledger, c->step);
    else
        vic_ledger_undo(c->ledger);
    VIC_TRY(status);
    if (c->ledger->is_exact)
        vic_scales_settle(c->scales, kept ? VIC_CHOSEN : VIC_ALLOWED);
    if (!kept) {
        count_rollback(c);
        return vic_scales_look(c->scales, error);
    }
    c->outcome->iterations += cycle.iterations;
    if (c->caution && ++c->successes % SUCCESSES_TO_RELAX == 0)
        c->caution--;
    take_stock(c);
    c->idleness += idleness(c, &cycle);
    if (c->goal.level < PROGRESS * c->milestone) {
        c->milestone = c->goal.level;
        c->idleness = 0;
    }
    return VIC_OK;
}

static bool is_finished(const cleaner *c, vic_stop_reason *reason) {
    if (c->goal.level == 0)
        *reason = c->goal.reason;
    else if (c->outcome->iterations == c->settings->niter)
        *reason = VIC_STOP_NITER;
    else if (c->caution > MOST_CAUTION || c->outcome->rollbacks > MOST_ROLLBACKS ||
             c->idleness > PATIENCE << c->caution)
        *reason = VIC_STOP_STALLED;
    else
        return false;
    return true;
}

static vic_status run_cycles(cleaner *c, vic_error *error) {
    VIC_TRY(vic_scales_look(c->scales, error));
    take_stock(c);
    for (;;) {
        bool finished = is_finished(c, &c->outcome->stop_reason);
        if (finished && c->ledger->is_exact)
            return VIC_OK;
        double next_level = fmax(cycle_fraction(c) * c->goal.level, c->goal.final_level);
        if (finished || vic_ledger_error(c->ledger) > TOLERATED_ERROR * next_level)
            VIC_TRY(major_cycle(c, error));
        else
            VIC_TRY(minor_cycle(c, error));
    }
}

vic_status vic_clean(const vic_problem *problem, const vic_clean_settings *settings,
                     vic_outcome *outcome, vic_error *error) {
    *outcome = (vic_outcome){0};
    VIC_TRY(check_settings(settings, error));
    if (isnan(vic_peak(problem->residual, vic_pixel_count(problem->geometry))))
        return VIC_FAIL(error, VIC_BAD_INPUT, "the residual has values that are not finite");
    __attribute__((cleanup(release_cleaner))) cleaner c = {problem,
                                                           settings,
                                                           outcome,
                                                           .lowest = INFINITY,
                                                           .allowance = FIRST_ALLOWANCE,
                                                           .milestone = INFINITY};
    VIC_TRY(prepare(&c, error));
    vic_status status = run_cycles(&c, error);
    vic_ledger_revert(c.ledger);
    outcome->noise = c.goal.noise;
    return status == VIC_OK ? vic_advance(problem->progress, "cleaning", 1, error) : status;
}
