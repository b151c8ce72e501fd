/* A small part of the data as a table of time blocks by baselines: one band, the stations with the
   most weight, and, of large data, a few stretches of rows. */
#ifndef VIC_CALIBRATE_BLOCKS_H
#define VIC_CALIBRATE_BLOCKS_H

#include <complex.h>

#include "visibility/visibilities.h"

enum {
    VIC_BLOCK_STATIONS = 12,
    VIC_BLOCK_BASELINES = VIC_BLOCK_STATIONS * (VIC_BLOCK_STATIONS - 1) / 2,
};

/* For stations a < b; the cell runs from a to b. */
static inline int vic_block_baseline(int a, int b) {
    return b * (b - 1) / 2 + a;
}

/* Weighted sums over the samples of one baseline in one block; all 0 if it has none. */
typedef struct {
    double complex value;
    double uvw[3]; /* wavelengths */
    double weight;
} vic_block_cell;

typedef struct {
    int station_count, baseline_count;
    int stations_in_data;
    size_t count;
    double *time;          /* rising */
    vic_block_cell *cells; /* [block][baseline] */
    double step;           /* the usual time between the starts of blocks within a scan */
    double gap;            /* a longer time than this ends a scan */
} vic_blocks;

static inline const vic_block_cell *vic_block_at(const vic_blocks *blocks, size_t index) {
    return blocks->cells + index * blocks->baseline_count;
}

/* One block for each integration. `variance_scale` is that of noise.h. */
vic_status vic_blocks_create(const vic_visibilities *visibilities, double variance_scale,
                             vic_blocks **blocks, vic_error *error);
void vic_blocks_free(vic_blocks *blocks);
VIC_DEFINE_AUTO(vic_blocks)

/* Joins up to `factor` neighbours, never across a gap. False if there were none to join. */
bool vic_blocks_merge(vic_blocks *blocks, int factor);

#endif
