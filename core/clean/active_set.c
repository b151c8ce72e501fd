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

vic_status vic_active_set_select(vic_active_set *set, const vic_scale *scale, float entry,
                                 float least, const vic_clean_loops *loops, vic_error *error) {
    int nx = scale->view.nx, ny = scale->view.ny;
    size_t cells = (size_t)VIC_CEIL_DIV(nx, CELL_SIDE) * VIC_CEIL_DIV(ny, CELL_SIDE);
    /* Of the room for the worst case, only the pages that are used cost anything. */
    *set = (vic_active_set){VIC_NEW(vic_strip, cells * CELL_STRIPS),
                                    VIC_NEW(vic_cell, cells), .loops = loops};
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
    set->fluxes = VIC_NEW_ZEROED(float, (size_t)set->strip_count * VIC_STRIP);
    return set->fluxes ? VIC_OK : VIC_OUT_OF_MEMORY(error);
}

void vic_active_set_release(vic_active_set *set) {
    free(set->strips);
    free(set->cells);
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

void vic_active_set_subtract(vic_active_set *set, const vic_overlay *overlay) {
    float peak = 0;
    for (int i = 0; i < set->cell_count; i++) {
        vic_cell *cell = &set->cells[i];
        if ((unsigned)(cell->left + CELL_SIDE - overlay->left) <
                (unsigned)overlay->width + CELL_SIDE &&
            (unsigned)(cell->top + CELL_SIDE - overlay->top) <
                (unsigned)overlay->height + CELL_SIDE)
            cell->peak = set->loops->subtract(set->strips + cell->first, cell->count, overlay);
        if (cell->peak > peak) {
            peak = cell->peak;
            set->peak_cell = i;
        }
    }
    set->peak = peak;
}
