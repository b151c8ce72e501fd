#include "paper/schedule.h"

#define OFFSET 0.008     /* keeps the first steps' noise from vanishing */
#define LEAST_KEPT 0.001 /* of the signal's power in one step; it binds only at t = T */
#define LONGEST_PERIOD 1e4

static double squared_cosine(int t) {
    return pow(cos(((double)t / VIC_PAPER_TIMESTEPS + OFFSET) / (1 + OFFSET) * M_PI_2), 2);
}

double vic_signal_power(int t) {
    return fmax(squared_cosine(t), LEAST_KEPT * squared_cosine(t - 1)) / squared_cosine(0);
}

vic_timestep vic_timestep_at(int t, int earlier, uint32_t draw) {
    double now = vic_signal_power(t), before = vic_signal_power(earlier), kept = now / before;
    vic_timestep step = {.level = {.signal = sqrt(now),
                                   .spread = sqrt(1 - now),
                                   .from_noisy = sqrt(kept) * (1 - before) / (1 - now),
                                   .from_clean = sqrt(before) * (1 - kept) / (1 - now),
                                   .sigma = sqrt((1 - kept) * (1 - before) / (1 - now)),
                                   .draw_low = draw % (1 << VIC_PAPER_DRAW_BITS),
                                   .draw_high = draw >> VIC_PAPER_DRAW_BITS}};
    int pairs = VIC_PAPER_TIME_FEATURES / 2;
    for (int k = 0; k < pairs; k++) {
        double phase = t * pow(LONGEST_PERIOD, -(double)k / pairs);
        step.features[k] = (float)cos(phase);
        step.features[pairs + k] = (float)sin(phase);
    }
    return step;
}

int vic_respaced_time(int k, int steps) {
    return k ? 1 + (int)lround((VIC_PAPER_TIMESTEPS - 1.0) * (k - 1) / (steps - 1)) : 0;
}
