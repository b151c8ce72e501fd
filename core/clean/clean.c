#include "clean/clean.h"

#include <stdlib.h>
#include <string.h>

#include "base/statistics.h"
#include "clean/clark.h"
#include "clean/goal.h"
#include "clean/hogbom.h"
#include "clean/ledger.h"
#include "clean/pace.h"
#include "clean/rounds.h"
#include "clean/sidelobes.h"
#include "mask/morphology.h"

/* A cycle has diverged if it leaves the peak this far above the lowest so far, */
#define MOST_GROWTH 1.3
/* or a component's position this far above the level that it believed it had reached. */
#define MOST_MISJUDGEMENT 2
/* Cleaning below the goal by the residual's error, up to this part, often saves a major cycle. */
#define MOST_MARGIN 0.05
#define ROUND_TOLERANCE 1.01

typedef struct {
    vic_problem *problem; /* a copy, whose mask may be the automatic one */
    const vic_clean_settings *settings;
    vic_outcome *outcome;
    vic_automask *automask; /* may be NULL */
    uint8_t *used_mask; /* as it was for the last cycle: what it gains after that is no result */
    vic_scales *scales;
    vic_ledger *ledger;
    vic_hogbom *hogbom;       /* either this */
    vic_couplings *couplings; /* or this */
    float *step;
    vic_pace pace;
    int cycles;
    double progress;
    struct standing {
        vic_goal goal;
        vic_rounds rounds;
        long iterations;
        double lowest_peak;
    } now, exact; /* the second is from when the residual was last exact */
} cleaner;

static void release_cleaner(cleaner *c) {
    vic_automask_free(c->automask);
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
    if (!(fabs(s->smallscalebias) <= 1))
        return VIC_FAIL(error, VIC_BAD_PARAMETER, "smallscalebias must be from -1 to 1");
    if (s->scale_count < 0 || s->scale_count > VIC_MAX_SCALES)
        return VIC_FAIL(error, VIC_BAD_PARAMETER, "there may be at most %d scales", VIC_MAX_SCALES);
    for (int i = 0; i < s->scale_count; i++)
        if (!(s->scales[i] >= 0))
            return VIC_FAIL(error, VIC_BAD_PARAMETER, "scales must not be negative");
    return VIC_OK;
}

static void use_automask(const cleaner *c) {
    memcpy(c->used_mask, c->problem->mask, vic_pixel_count(c->problem->geometry));
}

static vic_status start_automask(cleaner *c, vic_error *error) {
    VIC_TRY(vic_automask_create(c->problem, c->settings->automask, c->outcome->sidelobe,
                                &c->automask, error));
    c->problem->mask = vic_automask_pixels(c->automask);
    VIC_TRY(vic_automask_update(c->automask, false, &(bool){false}, error));
    use_automask(c);
    return VIC_OK;
}

static vic_status prepare(cleaner *c, vic_error *error) {
    const vic_problem *problem = c->problem;
    size_t pixels = vic_pixel_count(problem->geometry), terms = vic_terms_of(problem);
    if (isnan(vic_peak(problem->residual, pixels * terms) +
              vic_peak(problem->psf, 4 * pixels * (2 * terms - 1))))
        return VIC_FAIL(error, VIC_BAD_INPUT, "the residual or the PSF is not finite everywhere");
    double sidelobe = c->outcome->sidelobe = vic_sidelobe_level(problem);
    if (c->settings->automask)
        VIC_TRY(start_automask(c, error));
    VIC_TRY(vic_scales_create(problem, c->settings, &c->scales, error));
    VIC_TRY(vic_ledger_create(problem, sidelobe, &c->ledger, error));
    c->pace = vic_pace_start(problem, c->settings, sidelobe, vic_ledger_error_rate(c->ledger));
    c->step = VIC_NEW(float, pixels * terms);
    if (!c->step)
        return VIC_OUT_OF_MEMORY(error);
    if (c->settings->algorithm == VIC_HOGBOM && terms == 1)
        return vic_hogbom_create(problem, c->ledger->convolver, &c->hogbom, error);
    return vic_couplings_create(problem, c->scales, &c->couplings, error);
}

/* As a level, over all the scales and the residual itself. */
static double highest_peak(const cleaner *c) {
    const vic_scale *scales = c->scales->scales;
    double peak = scales[0].size > 0 ? vic_masked_peak(c->problem, c->problem->residual) : 0;
    for (int s = 0; s < c->scales->count; s++)
        peak = fmax(peak, vic_scale_peak(&scales[s]) * scales[s].weight);
    return peak;
}

static double fraction_done(const cleaner *c) {
    const vic_goal *goal = &c->now.goal;
    double done = log(goal->first_peak / goal->level) / log(goal->first_peak / goal->final_level);
    if (c->settings->niter > 0)
        done = fmax(done, (double)c->now.iterations / (double)c->settings->niter);
    return fmin(fmax(c->progress, done), 1);
}

static vic_status weigh_doubt(cleaner *c, vic_error *error) {
    if (!c->problem->psf_doubt || !vic_cleans_to_noise(c->settings))
        return VIC_OK;
    return vic_ledger_doubt(c->ledger, &c->now.goal.doubt, error);
}

/* Takes in the views of a residual that is kept. */
static void take_stock(cleaner *c) {
    struct standing *now = &c->now;
    vic_goal_update(&now->goal, c->problem, c->settings, c->scales, now->iterations);
    /* Outside the automatic mask, the residual is free to rise to the level of entry. */
    now->lowest_peak = fmax(fmin(now->lowest_peak, highest_peak(c)),
                            now->goal.entry[0] * c->scales->scales[0].weight);
    if (c->ledger->is_exact)
        c->exact = *now;
    if (now->goal.level > 0)
        c->progress = fraction_done(c);
}

static vic_status major_cycle(cleaner *c, vic_error *error) {
    bool kept;
    VIC_TRY(vic_ledger_verify(c->ledger, MOST_GROWTH * c->exact.lowest_peak, &kept, error));
    vic_scales_settle(c->scales, VIC_UNVERIFIED, kept ? VIC_CHOSEN : VIC_ALLOWED);
    if (kept)
        c->now.lowest_peak = c->exact.lowest_peak;
    else
        c->now = c->exact;
    VIC_TRY(vic_scales_look(c->scales, error));
    take_stock(c);
    vic_pace_after_major(&c->pace, kept, c->now.goal.level);
    return VIC_OK;
}

/* Whether more than the record depends on where a round ends. */
static bool keeps_to_rounds(const cleaner *c) {
    return c->automask || c->settings->major_cycles > 0;
}

/* The level that the next minor cycle aims for, unless the goal is higher. */
static double next_level(const cleaner *c) {
    const struct standing *now = &c->now;
    double level = vic_pace_fraction(&c->pace, vic_ledger_error_rate(c->ledger)) * now->goal.level;
    return keeps_to_rounds(c) && now->rounds.is_open ? fmax(level, now->rounds.level) : level;
}

static vic_cycle plan_cycle(const cleaner *c) {
    const vic_goal *goal = &c->now.goal;
    vic_cycle cycle = vic_pace_cycle(&c->pace);
    cycle.progress = c->progress;
    cycle.step = c->step;
    long allowed = vic_rounds_allowance(&c->now.rounds, c->settings, c->now.iterations);
    cycle.most_iterations = VIC_MIN(cycle.most_iterations, allowed);
    double margin = fmin(vic_ledger_error(c->ledger) / goal->final_level, MOST_MARGIN);
    for (int s = 0; s < c->scales->count; s++) {
        float weight = c->scales->scales[s].weight;
        cycle.floor[s] = fmax((1 - margin) * goal->floor[s], next_level(c) / weight);
        cycle.highest_floor = fmaxf(cycle.highest_floor, cycle.floor[s] * weight);
        cycle.entry[s] = goal->entry[s];
    }
    return cycle;
}

static double misjudgement(const cleaner *c, const vic_cycle *cycle) {
    double left = 0;
    for (int s = 0; s < c->scales->count; s++)
        left = fmax(left, c->scales->scales[s].extremes.chosen * c->scales->scales[s].weight);
    return left / cycle->reached;
}

/* Puts the cycle's components into the model if they leave a better residual. */
static vic_status judge_cycle(cleaner *c, const vic_cycle *cycle, bool *is_kept, vic_error *error) {
    bool improves = vic_ledger_try(c->ledger, c->step);
    vic_status status = vic_scales_look(c->scales, error);
    double misjudged = misjudgement(c, cycle);
    bool kept = status == VIC_OK && improves && misjudged <= MOST_MISJUDGEMENT &&
                highest_peak(c) <= MOST_GROWTH * c->now.lowest_peak;
    if (kept) {
        vic_ledger_keep(c->ledger, c->step);
        vic_scales_settle(c->scales, VIC_ON_TRIAL,
                          c->ledger->is_exact ? VIC_CHOSEN : VIC_UNVERIFIED);
        c->now.iterations += cycle->iterations;
        VIC_TRY(weigh_doubt(c, error));
        take_stock(c);
    } else {
        vic_ledger_undo(c->ledger);
        VIC_TRY(status);
        vic_scales_settle(c->scales, VIC_ON_TRIAL, VIC_ALLOWED);
        VIC_TRY(vic_scales_look(c->scales, error));
    }
    vic_pace_after_minor(&c->pace, cycle, misjudged, kept, c->now.goal.level);
    *is_kept = kept;
    return VIC_OK;
}

/* A mask that grows takes in peaks that are higher than any so far. */
static vic_status update_mask(cleaner *c, vic_error *error) {
    bool has_grown;
    VIC_TRY(vic_automask_update(c->automask, c->now.goal.level == 0, &has_grown, error));
    if (!has_grown)
        return VIC_OK;
    VIC_TRY(vic_scales_allow(c->scales, c->problem, error));
    VIC_TRY(vic_scales_look(c->scales, error));
    vic_goal_reconsider(&c->now.goal);
    vic_pace_restart(&c->pace);
    c->now.lowest_peak = INFINITY;
    take_stock(c);
    c->exact.lowest_peak = fmax(c->exact.lowest_peak, c->now.lowest_peak);
    return VIC_OK;
}

static bool has_used_rounds(const cleaner *c) {
    return c->now.rounds.count + 1 == c->settings->major_cycles;
}

static vic_status end_round(cleaner *c, vic_error *error) {
    struct standing *now = &c->now;
    vic_rounds_close(&now->rounds, c->problem, now->iterations, c->outcome);
    if (c->ledger->is_exact)
        c->exact = *now;
    bool is_last = now->iterations == c->settings->niter || has_used_rounds(c);
    return c->automask && !is_last ? update_mask(c, error) : VIC_OK;
}

static vic_status minor_cycle(cleaner *c, vic_error *error) {
    struct standing *now = &c->now;
    vic_rounds_open(&now->rounds, c->problem, c->settings, &now->goal, now->iterations, c->outcome);
    if (c->automask)
        use_automask(c);
    bool aims_at_end = next_level(c) <= now->rounds.level, kept;
    vic_cycle cycle = plan_cycle(c);
    VIC_TRY(vic_cycle_report(c->problem, &cycle, error));
    memset(c->step, 0, c->ledger->values * sizeof *c->step);
    VIC_TRY(c->hogbom ? vic_hogbom_cycle(c->hogbom, &c->scales->scales[0], &cycle, error)
                      : vic_clark_cycle(c->problem, c->scales, c->couplings, &cycle, error));
    c->cycles++;
    VIC_TRY(judge_cycle(c, &cycle, &kept, error));
    bool has_arrived = now->goal.level <= ROUND_TOLERANCE * now->rounds.level ||
                       (aims_at_end && cycle.iterations < cycle.most_iterations);
    if (kept && (has_arrived || !vic_rounds_allowance(&now->rounds, c->settings, now->iterations)))
        return end_round(c, error);
    return VIC_OK;
}

static bool is_mask_empty(const vic_problem *problem) {
    return !vic_mask_size(problem->mask, vic_pixel_count(problem->geometry));
}

static bool is_finished(const cleaner *c, vic_stop_reason *reason) {
    const vic_goal *goal = &c->now.goal;
    if (goal->level == 0)
        *reason = is_mask_empty(c->problem) ? VIC_STOP_EMPTY_MASK : goal->reason;
    else if (c->now.iterations == c->settings->niter)
        *reason = VIC_STOP_NITER;
    else if (has_used_rounds(c))
        *reason = VIC_STOP_NMAJOR;
    else if (vic_pace_has_stalled(&c->pace))
        *reason = goal->is_deep ? VIC_STOP_NOISE : VIC_STOP_STALLED;
    else
        return false;
    return true;
}

static vic_status run_cycles(cleaner *c, vic_stop_reason *reason, vic_error *error) {
    VIC_TRY(vic_scales_look(c->scales, error));
    VIC_TRY(weigh_doubt(c, error));
    take_stock(c);
    for (;;) {
        bool finished = is_finished(c, reason);
        if (finished && c->ledger->is_exact)
            return vic_advance(c->problem->progress, VIC_CLEAN_STAGE, 1, error);
        double tolerated = VIC_TOLERATED_ERROR * fmax(next_level(c), c->now.goal.final_level);
        if (finished || vic_ledger_error(c->ledger) > tolerated)
            VIC_TRY(major_cycle(c, error));
        else
            VIC_TRY(minor_cycle(c, error));
    }
}

vic_status vic_clean_and_mask(const vic_problem *problem, const vic_clean_settings *settings,
                              uint8_t *mask, vic_outcome *outcome, vic_error *error) {
    VIC_TRY(check_settings(settings, error));
    vic_problem own = *problem;
    *outcome = (vic_outcome){.stop_reason = VIC_STOP_STALLED};
    __attribute__((cleanup(release_cleaner)))
    cleaner c = {&own, settings, outcome, .used_mask = mask, .now.lowest_peak = INFINITY};
    VIC_TRY(prepare(&c, error));
    vic_status status = run_cycles(&c, &outcome->stop_reason, error);
    vic_ledger_revert(c.ledger);
    own.mask = settings->automask ? mask : own.mask;
    vic_rounds_finish(&c.exact.rounds, &own, c.exact.iterations, outcome);
    outcome->iterations = c.exact.iterations;
    outcome->cycles = c.cycles;
    outcome->rollbacks = c.pace.rollbacks;
    outcome->noise = fmax(c.exact.goal.noise, c.exact.goal.doubt);
    return status;
}
