#include "clean/clark.h"

#include "clean/active_set.h"

/* Positions this far below the floor are followed too, since they may rise above it. */
#define WATCHED_FRACTION 0.8
enum {
    ITERATIONS_BETWEEN_REPORTS = 4096
};

typedef struct {
    vic_active_set of[VIC_MAX_SCALES];
} active_sets;

static void release_sets(active_sets *sets) {
    for (int s = 0; s < VIC_MAX_SCALES; s++)
        vic_active_set_release(&sets->of[s]);
}

/* The scale above its floor whose peak is the most significant, or -1. */
static int best_scale(const vic_scales *scales, const active_sets *sets, const vic_cycle *cycle,
                      float *score) {
    int best = -1;
    *score = 0;
    for (int s = 0; s < scales->count; s++) {
        float peak = sets->of[s].peak, weighed = peak * scales->scales[s].weight;

        if (peak > cycle->floor[s] && weighed > *score) {
            *score = weighed;
            best = s;
        }
    }
    return best;
}

static void take_component(const vic_scales *scales, const vic_couplings *couplings,
                           active_sets *sets, int source, float gain) {
    vic_active_set *set = &sets->of[source];
    int index = vic_active_set_find_peak(set), lane = index % VIC_STRIP;
    const vic_strip *strip = &set->strips[index / VIC_STRIP];
    const vic_scale *scale = &scales->scales[source];
    size_t slot = vic_active_set_slot(set, index);
    float fluxes[VIC_MAX_TERMS];
    vic_fit_terms(&scale->basis, set->whitened ? set->whitened + slot : strip->values + lane,
                  VIC_STRIP, gain / scale->response, fluxes);
    for (int k = 0; k < set->term_count; k++)
        set->fluxes[slot + k * VIC_STRIP] += fluxes[k];
    for (int target = 0; target < scales->count; target++) {
        if (!sets->of[target].cell_count)
            continue;
        vic_overlay overlay;
        vic_couple(couplings, source, strip->x + lane, strip->y, target, &overlay);
        vic_mix_terms(&scales->scales[target].basis, fluxes, overlay.amounts);
        vic_active_set_subtract(&sets->of[target], &overlay);
    }
}

static void draw_component(const vic_plane *shape, int x, int y, float flux, const vic_plane *image,
                           const vic_clean_loops *loops) {
    int radius = shape->nx / 2, left = VIC_MAX(x - radius, 0);
    int width = VIC_MIN(x + radius + 1, image->nx) - left;
    for (int row = VIC_MAX(y - radius, 0); row < VIC_MIN(y + radius + 1, image->ny); row++)
        loops->add_taps(vic_plane_at(image, left, row), vic_plane_at(shape, left - x, row - y),
                        &(vic_tap){0, flux}, 1, width);
}

static void draw_components(vic_scale *scale, const vic_active_set *set, int term,
                            const vic_plane *image) {
    for (int i = 0; i < set->strip_count * VIC_STRIP; i++) {
        float flux = set->fluxes[vic_active_set_slot(set, i) + term * VIC_STRIP];
        if (flux == 0)
            continue;
        int x = set->strips[i / VIC_STRIP].x + i % VIC_STRIP, y = set->strips[i / VIC_STRIP].y;
        draw_component(&scale->shape, x << scale->level, y << scale->level, flux, image,
                       set->loops);
        vic_scale_mark(scale, x, y);
    }
}

vic_status vic_clark_cycle(const vic_problem *problem, vic_scales *scales,
                           const vic_couplings *couplings, vic_cycle *cycle, vic_error *error) {
    __attribute__((cleanup(release_sets))) active_sets sets = {0};
    for (int s = 0; s < scales->count; s++) {
        VIC_TRY(vic_active_set_select(&sets.of[s], &scales->scales[s], cycle->entry[s],
                                      WATCHED_FRACTION * cycle->floor[s], scales->loops, error));
    }

    for (; cycle->iterations < cycle->most_iterations; cycle->iterations++) {
        float score;
        int best = best_scale(scales, &sets, cycle, &score);
        if (best < 0 || !vic_cycle_admits(cycle, score))
            break;
        take_component(scales, couplings, &sets, best, cycle->gain);
        if ((cycle->iterations + 1) % ITERATIONS_BETWEEN_REPORTS == 0)
            VIC_TRY(vic_cycle_report(problem, cycle, error));
    }

    for (int term = 0; term < scales->term_count; term++) {
        vic_plane step = vic_image_plane(problem->geometry, cycle->step, term);
        for (int s = 0; s < scales->count; s++)
            draw_components(&scales->scales[s], &sets.of[s], term, &step);
        for (size_t i = 0; problem->mask && i < vic_plane_size(&step); i++)
            step.values[i] = problem->mask[i] ? step.values[i] : 0;
    }
    return VIC_OK;
}
