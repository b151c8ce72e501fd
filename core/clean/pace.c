#include "clean/pace.h"

#include <limits.h>

#define DEFAULT_MAXPSFFRACTION 0.8
/* A cycle that is to leave more of the peak than this would take nothing. */
#define MOST_FRACTION 0.98
/* Even a clean PSF is taken to have this sidelobe level, for the sake of its patches. */
#define LEAST_SIDELOBE 0.3
/* The patches' errors build up with every component, the faster the more crowded the sky. The
   allowance is halved above one misjudgement, and may double below the other. */
#define HIGH_MISJUDGEMENT 1.5
#define LOW_MISJUDGEMENT 1.15
#define PROGRESS 0.9
/* A threshold deep in the noise would take hours, unless the user has bounded the run. */
#define FUTILE_SIGMAS 2

enum {
    FIRST_ALLOWANCE = 200,
    LEAST_ALLOWANCE = 2,
    MOST_ALLOWANCE = 12800,
    PATIENCE = 10, /* cycles */
    MOST_CAUTION = 4,
    MOST_ROLLBACKS = 16,
    SUCCESSES_TO_RELAX = 4,
};

static void allow(vic_pace *pace, double allowance) {
    pace->allowance = VIC_CLAMP(allowance, LEAST_ALLOWANCE, MOST_ALLOWANCE);
}

double vic_bound_fraction(const vic_clean_settings *settings, double fraction) {
    double most = settings->maxpsffraction > 0 ? settings->maxpsffraction : DEFAULT_MAXPSFFRACTION;
    return fmin(fmax(fraction, settings->minpsffraction), fmin(most, MOST_FRACTION));
}

vic_pace vic_pace_start(const vic_problem *problem, const vic_clean_settings *settings,
                        double sidelobe, double error_rate) {
    double beam = vic_beam_pixels(problem);
    vic_pace pace = {.settings = settings,
                     .gain = settings->gain,
                     .fraction = settings->cyclefactor * fmax(sidelobe, LEAST_SIDELOBE),
                     .beams = (double)vic_pixel_count(problem->geometry) / (beam * beam),
                     .futile_level = settings->niter < 0 ? FUTILE_SIGMAS * problem->noise : 0};
    vic_pace_restart(&pace);
    allow(&pace, FIRST_ALLOWANCE / (1 + 100 * error_rate));
    return pace;
}

double vic_pace_fraction(const vic_pace *pace, double error_rate) {
    double fraction = fmax(pace->fraction, error_rate / (error_rate + VIC_TOLERATED_ERROR));
    return 1 - ldexp(1 - vic_bound_fraction(pace->settings, fraction), -pace->caution);
}

vic_cycle vic_pace_cycle(const vic_pace *pace) {
    return (vic_cycle){.gain = ldexp(pace->gain, -pace->caution),
                       .most_iterations = (long)fmin(pace->allowance / pace->gain, INT_MAX),
                       .reached = INFINITY};
}

static void wait_for_progress(vic_patience *patience, double level, double effort) {
    if (level > 0 && level < PROGRESS * patience->milestone)
        *patience = (vic_patience){level, 0};
    else
        patience->idle_cycles += effort;
}

static void count_rollback(vic_pace *pace) {
    pace->rollbacks++;
    pace->caution++;
    pace->successes = 0;
}

/* Whether a cycle used up its allowance while lowering the peak as fast as a sky that fills the
   image would let it. */
static bool was_cut_short(const vic_pace *pace, const vic_cycle *cycle, double effort) {
    double least_fall = fmin(0.3 * effort * pace->allowance / pace->beams, 0.05);
    return cycle->iterations == cycle->most_iterations &&
           cycle->reached < (1 - least_fall) * pace->reached;
}

void vic_pace_after_minor(vic_pace *pace, const vic_cycle *cycle, double misjudgement, bool kept,
                          double level) {
    bool is_futile = cycle->reached < pace->futile_level;
    double effort = cycle->iterations == cycle->most_iterations
                        ? (double)cycle->iterations / (double)vic_pace_cycle(pace).most_iterations
                        : 1;
    bool cut_short = kept && !is_futile && was_cut_short(pace, cycle, effort);
    if (misjudgement > HIGH_MISJUDGEMENT)
        allow(pace, (double)cycle->iterations * pace->gain / 2);
    else if (misjudgement < LOW_MISJUDGEMENT && cut_short && effort == 1)
        allow(pace, 2 * pace->allowance);
    if (is_futile)
        allow(pace, fmin(pace->allowance, FIRST_ALLOWANCE));
    if (!kept) {
        count_rollback(pace);
        return;
    }
    pace->reached = cycle->reached;
    if (pace->caution && ++pace->successes % SUCCESSES_TO_RELAX == 0)
        pace->caution--;
    wait_for_progress(&pace->minor, level, cut_short ? 0 : effort);
}

void vic_pace_after_major(vic_pace *pace, bool kept, double level) {
    if (kept) {
        wait_for_progress(&pace->major, level, 1);
    } else {
        count_rollback(pace);
        allow(pace, pace->allowance / 4);
    }
    /* The minor cycles may have believed in more progress than there was. */
    if (level > pace->minor.milestone / PROGRESS) {
        pace->minor.milestone = level;
        pace->reached = INFINITY;
    }
}

void vic_pace_restart(vic_pace *pace) {
    pace->minor = pace->major = (vic_patience){INFINITY, 0};
    pace->reached = INFINITY;
}

bool vic_pace_has_stalled(const vic_pace *pace) {
    return pace->caution > MOST_CAUTION || pace->rollbacks > MOST_ROLLBACKS ||
           VIC_MAX(pace->minor.idle_cycles, pace->major.idle_cycles) >
               PATIENCE * (1 + pace->caution);
}
