/* The paper's Algorithm 2: from noise to clean images, with any estimator of the noise. */
#ifndef VIC_PAPER_REVERSE_H
#define VIC_PAPER_REVERSE_H

#include "base/progress.h"
#include "paper/schedule.h"

/* The views are the device's. */
typedef struct {
    vic_device *device;
    size_t pixels;
    int most_items;
    vic_view x;                 /* for each item */
    vic_view timestep, allowed; /* shared; `allowed` is 0 outside the mask */

    /* Reads `x` and `timestep`, and writes `estimate`, with the device's operations alone. */
    void (*estimate_noise)(const void *context, int batch);
    const void *context;
    vic_view estimate;
} vic_reverse_process;

/* Sets all but the estimator, which the caller then does. `mask` may be NULL. */
vic_status vic_reverse_process_init(vic_reverse_process *process, vic_device *device, size_t pixels,
                                    int most_items, const uint8_t *mask, vic_error *error);

/* `samples` gets `count` images, from -1 to 1. Sample k depends on the seed and on k alone. */
vic_status vic_run_reverse_process(const vic_reverse_process *process, int steps, uint64_t seed,
                                   int count, float *samples, const vic_progress *progress,
                                   vic_error *error);

#endif
