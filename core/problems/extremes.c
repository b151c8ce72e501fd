#include "problems/extremes.h"

enum {
    CROWDED,
    CORE_AND_HALO,
    DEEP,
    FINE_CELLS,
    COARSE_CELLS,
    ONE_IN = 25, /* for each */
};

vic_extreme vic_draw_extreme(vic_dice *dice) {
    switch (vic_pick(dice, ONE_IN)) {
    case CROWDED:
        return (vic_extreme){.is_crowded = true};
    case CORE_AND_HALO: {
        double core = vic_log_uniform(dice, 30, 3000);
        return (vic_extreme){.core = core, .peak = vic_log_uniform(dice, 1e3, 1e5)};
    }
    case DEEP:
        return (vic_extreme){.peak = vic_log_uniform(dice, 1e5, 3e6)};
    case FINE_CELLS:
        return (vic_extreme){.pixels_a_fringe = vic_log_uniform(dice, 9, 40)};
    case COARSE_CELLS:
        return (vic_extreme){.pixels_a_fringe = vic_log_uniform(dice, 1.4, 2.2)};
    default:
        return (vic_extreme){0};
    }
}

/* Each layer is a population of its own. Layers that are alike in their peaks make a crowd in
   which no few sources stand out. */
static void add_crowd(vic_painter *p, float *sky) {
    double peak = vic_log_uniform(&p->dice, 3, 3000), range = vic_log_uniform(&p->dice, 1, 100);
    bool between_pixels = vic_chance(&p->dice, 0.8);
    for (int layers = (int)vic_log_uniform(&p->dice, 8, 90); layers > 0; layers--) {
        vic_paint_points(p, between_pixels, p->layer);
        vic_add_layer(p->pixels, sky, p->layer, peak / vic_log_uniform(&p->dice, 1, range));
    }
}

/* At the sky's brightest pixel. */
static void add_core(size_t pixels, double core, float *sky) {
    size_t brightest = 0;
    for (size_t i = 0; i < pixels; i++)
        brightest = fabsf(sky[i]) > fabsf(sky[brightest]) ? i : brightest;
    sky[brightest] *= (float)core;
}

void vic_paint_extreme(vic_painter *painter, vic_extreme extreme, float *sky) {
    if (extreme.is_crowded)
        add_crowd(painter, sky);
    else if (extreme.core > 0)
        add_core(painter->pixels, extreme.core, sky);
    else
        return;
    vic_scale_to_peak(painter->pixels, sky);
}
