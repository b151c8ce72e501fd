#include "clean/rounds.h"

#include <limits.h>

#include "base/statistics.h"
#include "clean/ledger.h"
#include "clean/pace.h"
#include "mask/morphology.h"

static vic_round *entry(vic_outcome *outcome, int round) {
    return &outcome->rounds[VIC_MIN(round, VIC_MAX_ROUNDS - 1)];
}

static vic_round_end take_stock(const vic_problem *problem) {
    size_t pixels = vic_pixel_count(problem->geometry);
    return (vic_round_end){
        vic_masked_peak(problem, problem->residual), vic_peak(problem->residual, pixels),
        (float)vic_sum(problem->model, pixels), (int)vic_mask_size(problem->mask, pixels)};
}

void vic_rounds_open(vic_rounds *rounds, const vic_problem *problem,
                     const vic_clean_settings *settings, const vic_goal *goal, long iterations,
                     vic_outcome *outcome) {
    if (rounds->is_open)
        return;
    double fraction = vic_bound_fraction(settings, settings->cyclefactor * outcome->sidelobe);
    vic_round_end start = take_stock(problem);
    double level = fraction * fmin(start.peak_residual, goal->level);
    *rounds = (vic_rounds){rounds->count, true, iterations, level};
    vic_round *record = entry(outcome, rounds->count);
    if (rounds->count < VIC_MAX_ROUNDS)
        record->start = start;
    record->threshold = (float)fmax(level, goal->final_level);
}

long vic_rounds_allowance(const vic_rounds *rounds, const vic_clean_settings *settings,
                          long iterations) {
    long in_round = settings->cycleniter > 0
                        ? settings->cycleniter - (iterations - rounds->first_iteration)
                        : LONG_MAX;
    return settings->niter >= 0 ? VIC_MIN(in_round, settings->niter - iterations) : in_round;
}

static void record_end(int round, const vic_problem *problem, long iterations,
                       vic_outcome *outcome) {
    vic_round *record = entry(outcome, round);
    record->end = take_stock(problem);
    record->iterations = iterations;
    for (const vic_round *earlier = outcome->rounds; earlier < record; earlier++)
        record->iterations -= earlier->iterations;
}

void vic_rounds_close(vic_rounds *rounds, const vic_problem *problem, long iterations,
                      vic_outcome *outcome) {
    rounds->is_open = false;
    record_end(rounds->count++, problem, iterations, outcome);
}

void vic_rounds_finish(vic_rounds *rounds, const vic_problem *problem, long iterations,
                       vic_outcome *outcome) {
    outcome->round_count =
        rounds->count + (rounds->is_open && iterations > rounds->first_iteration);
    if (outcome->round_count)
        record_end(outcome->round_count - 1, problem, iterations, outcome);
}
