#include "wavelet/footprint.h"

#include <stddef.h>

/* Adds `factor` times a row of weights to that of `place`, which is made if need be. */
static void add_to(vic_footprint_level *level, int run, int place, float factor, const float *row) {
    int k = 0;
    while (k < level->count && level->place[k] != place)
        k++;
    level->count += k == level->count;
    level->place[k] = place;
    for (int i = 0; i < run; i++)
        level->weights[k * run + i] += factor * row[i];
}

/* From the first `count` of `above`, which lie on a line of `length`. */
static void split(const vic_footprint_level *above, int count, int length, int order,
                  const float *taps, int run, vic_footprint_level *level) {
    int half = length / 2;
    for (int high = 0; high < 2; high++) {
        level->low_count = level->count;
        for (int k = 0; k < count; k++) {
            int at = above->place[k];
            const float *row = above->weights + k * run;
            if (at == 2 * half && high)
                add_to(level, run, at, 1, row);
            for (int i = (at + order - 1) % 2; at < 2 * half && i < 2 * order; i += 2) {
                int place = ((at + order - 1 - i) / 2 % half + half) % half;
                float tap = !high ? taps[i] : (i % 2 ? -1.0f : 1.0f) * taps[2 * order - 1 - i];
                add_to(level, run, high * half + place, tap, row);
            }
        }
    }
}

vic_footprint *vic_make_footprint(const vic_filter_bank *bank, int side, int first, int run) {
    size_t count = (size_t)bank->basis_count * bank->levels + 1, room = vic_footprint_room(run);
    size_t level_bytes = sizeof(vic_footprint_level) + room * (sizeof(int) + run * sizeof(float));
    vic_footprint *made = vic_alloc_zeroed(1, sizeof *made + count * level_bytes);
    if (!made)
        return NULL;
    made->first = first;
    made->run = run;
    int *places = (int *)(made->levels + count);
    for (size_t k = 0; k < count; k++) {
        made->levels[k].place = places + k * room;
        made->levels[k].weights = (float *)(places + count * room) + k * room * run;
    }
    vic_footprint_level *pixels = &made->levels[count - 1];
    for (; pixels->count < run; pixels->count++) {
        pixels->place[pixels->count] = first + pixels->count;
        pixels->weights[pixels->count * (run + 1)] = 1;
    }
    for (int basis = 0; basis < bank->basis_count; basis++) {
        vic_footprint_level *own = made->levels + basis * bank->levels;
        int order = bank->bases[basis].order;
        if (!order)
            *own = *pixels;
        for (int depth = 0; order && depth < bank->levels; depth++)
            split(depth ? &own[depth - 1] : pixels, depth ? own[depth - 1].low_count : run,
                  side >> depth, order, bank->bases[basis].taps, run, &own[depth]);
    }
    return made;
}
