#include "clean/active_set.h"

#include <stdlib.h>
#include <string.h>

enum {
    CELL_SIDE = 64,
    CELL_STRIPS = CELL_SIDE * CELL_SIDE / VIC_STRIP,
};

/* Appends the cell's strips to the set, which has room for them. */
static void fill_cell(vic_active_set *set, vic_cell *cell, const vic_scale *scale, float entry,
                      float least) {
    const vic_plane *view = &scale->view;
    int width = VIC_MIN(CELL_SIDE, view->nx - cell->left);
    float row[CELL_SIDE];
    for (int x = width; x < CELL_SIDE; x++)
        row[x] = NAN;
    for (int y = cell->top; y < VIC_MIN(cell->top + CELL_SIDE, view->ny); y++) {
        size_t start = (size_t)y * view->nx + cell->left;
        if (set->loops->peak(view->values + start, 0, width, 1) <= least)
            continue;
        set->loops->gate(view->values + start, scale->states + start, entry, row, width);
        for (int x = 0; x < width; x += VIC_STRIP) {
            float peak = set->loops->peak(row + x, 0, VIC_STRIP, 1);
            if (peak <= least)
                continue;
            vic_strip *strip = &set->strips[cell->first + cell->count++];
            *strip = (vic_strip){.x = cell->left + x, .y = y};
            memcpy(strip->values, row + x, sizeof strip->values);
            cell->peak = VIC_MAX(cell->peak, peak);
        }
    }
}

/* Lanes that may take no component are NaN, as they are in the strips. */
static void whiten_strips(vic_active_set *set, const vic_scale *scale) {
    float *out = set->whitened;
    for (const vic_strip *strip = set->strips; strip < set->strips + set->strip_count; strip++)
        for (int k = 0; k < set->term_count; k++)
            for (int lane = 0; lane < VIC_STRIP; lane++) {
                float sum = 0 * strip->values[lane];
                for (int j = 0; j <= k && !isnan(sum); j++)
                    sum += scale->basis.rows[k][j] *
                           *vic_plane_at(&scale->terms[j], strip->x + lane, strip->y);
                *out++ = sum;
            }
}

vic_status vic_active_set_select(vic_active_set *set, const vic_scale *scale, float entry,
                                 float least, const vic_clean_loops *loops, vic_error *error) {
    int nx = scale->view.nx, ny = scale->view.ny;
    size_t cells = (size_t)VIC_CEIL_DIV(nx, CELL_SIDE) * VIC_CEIL_DIV(ny, CELL_SIDE);
    /* Of the room for the worst case, only the pages that are used cost anything. */
    *set = (vic_active_set){VIC_NEW(vic_strip, cells * CELL_STRIPS),
                                    VIC_NEW(vic_cell, cells), .term_count = scale->basis.count,
                                            .loops = loops};
    if (!set->strips || !set->cells)
        return VIC_OUT_OF_MEMORY(error);
    for (int top = 0; top < ny && vic_scale_peak(scale) > least; top += CELL_SIDE)
        for (int left = 0; left < nx; left += CELL_SIDE) {
            vic_cell cell = {left, top, .first = set->strip_count};
            fill_cell(set, &cell, scale, entry, least);
            if (cell.peak > set->peak) {
                set->peak = cell.peak;
                set->peak_cell = set->cell_count;
            }
            if (cell.count)
                set->cells[set->cell_count++] = cell;
            set->strip_count += cell.count;
        }
    size_t slots = (size_t)set->strip_count * VIC_STRIP * set->term_count;
    set->fluxes = VIC_NEW_ZEROED(float, slots);
    if (!set->fluxes)
        return VIC_OUT_OF_MEMORY(error);
    if (set->term_count == 1)
        return VIC_OK;
    set->whitened = VIC_NEW(float, slots);
    if (!set->whitened)
        return VIC_OUT_OF_MEMORY(error);
    whiten_strips(set, scale);
    return VIC_OK;
}

void vic_active_set_release(vic_active_set *set) {
    free(set->strips);
    free(set->cells);
    free(set->whitened);
    free(set->fluxes);
}

int vic_active_set_find_peak(const vic_active_set *set) {
    const vic_cell *cell = &set->cells[set->peak_cell];
    int first = cell->first;
    for (int count = cell->count; count > 1;) {
        int half = count / 2;
        bool in_first_half =
            set->loops->peak(set->strips[first].values, sizeof(vic_strip) / sizeof(float),
                             VIC_STRIP, half) == set->peak;
        first += in_first_half ? 0 : half;
        count = in_first_half ? half : count - half;
    }
    int lane = 0;
    while (lane < VIC_STRIP - 1 && fabsf(set->strips[first].values[lane]) != set->peak)
        lane++;
    return first * VIC_STRIP + lane;
}

static float subtract_from_cell(vic_active_set *set, const vic_cell *cell,
                                const vic_overlay *overlay) {
    vic_strip *strips = set->strips + cell->first;
    if (!set->whitened)
        return set->loops->subtract(strips, cell->count, overlay);
    float *terms = set->whitened + vic_active_set_slot(set, cell->first * VIC_STRIP);
    return set->loops->subtract_terms(strips, terms, set->term_count, cell->count, overlay);
}

void vic_active_set_subtract(vic_active_set *set, const vic_overlay *overlay) {
    float peak = 0;
    for (int i = 0; i < set->cell_count; i++) {
        vic_cell *cell = &set->cells[i];
        if ((unsigned)(cell->left + CELL_SIDE - overlay->left) <
                (unsigned)overlay->width + CELL_SIDE &&
            (unsigned)(cell->top + CELL_SIDE - overlay->top) <
                (unsigned)overlay->height + CELL_SIDE)
            cell->peak = subtract_from_cell(set, cell, overlay);
        if (cell->peak > peak) {
            peak = cell->peak;
            set->peak_cell = i;
        }
    }
    set->peak = peak;
}
