/* The cosine schedule of Nichol and Dhariwal, which VIC-DDPM takes from guided diffusion. */
#ifndef VIC_PAPER_SCHEDULE_H
#define VIC_PAPER_SCHEDULE_H

#include "device/device.h"
#include "device/paper_formulas.h"
#include "net/graph.h"

enum {
    VIC_PAPER_TIMESTEPS = 1000,
    VIC_PAPER_FEWEST_STEPS = 2,
};

/* All that the device needs of a timestep. */
typedef struct {
    float features[VIC_PAPER_TIME_FEATURES]; /* the network's scalars */
    vic_paper_level level;
} vic_timestep;

enum {
    VIC_TIMESTEP_FLOATS = sizeof(vic_timestep) / sizeof(float)
};

/* The share of x_t's variance that is signal, for t from 0 to T. The paper's alpha-bar is its root.
 */
double vic_signal_power(int t);

/* Time t, with the step from there back to the time `earlier`. `draw` picks the random numbers. */
vic_timestep vic_timestep_at(int t, int earlier, uint32_t draw);

/* The k-th of `steps` times spread evenly from 1 to T; 0 for a k of 0. */
int vic_respaced_time(int k, int steps);

/* Within timesteps on a device. */
static inline vic_view vic_level_view(vic_view timesteps) {
    timesteps.offset += VIC_PAPER_TIME_FEATURES;
    return timesteps;
}

#endif
