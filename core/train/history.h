/* The losses of a run of any length, in a fixed space. */
#ifndef VIC_TRAIN_HISTORY_H
#define VIC_TRAIN_HISTORY_H

#include <stdbool.h>
#include <stdint.h>

enum {
    VIC_HISTORY_POINTS = 256
};

/* All zeros is an empty one. */
typedef struct {
    uint64_t steps;
    uint32_t failures; /* a bit for each of the last 32 steps whose loss was hopeless */
    int doublings;     /* each point stands for 2^doublings steps */
    int validation_count;
    struct {
        float sum[VIC_HISTORY_POINTS], count[VIC_HISTORY_POINTS]; /* of the finite losses */
        float validation_step[VIC_HISTORY_POINTS], validation_loss[VIC_HISTORY_POINTS];
    } points;
} vic_history;

/* A loss is hopeless if it is not below `hopeless`. */
void vic_history_add(vic_history *history, float loss, double hopeless);

/* As of the steps so far. When they no longer fit, every other one is dropped. */
void vic_history_add_validation(vic_history *history, double loss);

/* Whether most of the last losses were hopeless. */
bool vic_history_has_diverged(const vic_history *history);

/* The mean loss from about step `first` to just before `end`; NaN if there is none. */
double vic_history_mean(const vic_history *history, uint64_t first, uint64_t end);

#endif
