/* How much a minor cycle may attempt, judged by how the earlier ones went, and when to give up. */
#ifndef VIC_CLEAN_PACE_H
#define VIC_CLEAN_PACE_H

#include "clean/cycle.h"

/* Counts the cycles since the level last fell by a tenth. */
typedef struct {
    double milestone;
    double idle_cycles; /* one that the user's limits cut short counts in part */
} vic_patience;

typedef struct {
    const vic_clean_settings *settings;
    double gain, fraction; /* without caution */
    double beams;          /* in the image */
    double futile_level;   /* below it, slow progress is not worth waiting for */
    double allowance;      /* the most components in a cycle, times the gain */
    double reached;        /* by the last cycle */
    int caution;           /* each degree halves the gain and the depth of a cycle */
    int successes, rollbacks;
    vic_patience minor, major;
} vic_pace;

/* The part of the peak that a cycle leaves, brought within the settings' bounds. */
double vic_bound_fraction(const vic_clean_settings *settings, double fraction);

/* Here and below, `error_rate` is the PSF's error over the change that it makes to the residual. */
vic_pace vic_pace_start(const vic_problem *problem, const vic_clean_settings *settings,
                        double sidelobe, double error_rate);

/* The part of the peak that the next cycle is to leave. */
double vic_pace_fraction(const vic_pace *pace, double error_rate);

/* The next cycle, with its gain and its limit on iterations. */
vic_cycle vic_pace_cycle(const vic_pace *pace);

/* `misjudgement` is the level that the cycle left over the one that it believed it had reached.
   `level` is what remains to be cleaned. */
void vic_pace_after_minor(vic_pace *pace, const vic_cycle *cycle, double misjudgement, bool kept,
                          double level);
void vic_pace_after_major(vic_pace *pace, bool kept, double level);

/* Forgets the levels so far, as when the mask has grown. */
void vic_pace_restart(vic_pace *pace);

bool vic_pace_has_stalled(const vic_pace *pace);

/* The residual's error is kept below this part of the level being cleaned. */
#define VIC_TOLERATED_ERROR 0.3

#endif
