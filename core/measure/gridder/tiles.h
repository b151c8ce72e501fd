/* The usable samples, sorted by uv tile and then by w segment. Only their order is kept. */
#ifndef VIC_MEASURE_GRIDDER_TILES_H
#define VIC_MEASURE_GRIDDER_TILES_H

#include "measure/gridder/design.h"

enum {
    VIC_LONGEST_RUN = 64,
    VIC_RUN_OVERREAD = 8, /* vector loads may pass the end of a run by this many channels */
};

/* A crowded tile is cut into full jobs, all of about one size. What is left of each tile is grouped
   by the tile's colour in a 2 x 2 pattern, so that the jobs of such a group share no cell. */
enum {
    VIC_FULL_JOBS,
    VIC_FIRST_COLOUR,
    VIC_JOB_GROUPS = VIC_FIRST_COLOUR + 4,
};

/* Neighbouring channels of one row, in one tile and one segment. */
typedef struct {
    uint32_t row;
    uint32_t first; /* sample */
    uint16_t count, segment;
} vic_run;

/* Runs of one tile. */
typedef struct {
    int u, v; /* the tile's first cell */
    const vic_run *begin, *end;
} vic_job;

typedef struct {
    const vic_visibilities *visibilities;
    double *per_metre;  /* the bands' channels end to end, padded by VIC_RUN_OVERREAD */
    size_t *band_start; /* index into `per_metre` */
    vic_run *runs;
    vic_job *jobs;
    size_t group_start[VIC_JOB_GROUPS + 1]; /* index into `jobs` */
    size_t usable_count;
    /* The cells that the samples' taps reach. They may pass the end of an axis, and then wrap. */
    int u_begin, u_end, v_begin, v_end;
} vic_tiles;

vic_status vic_tiles_create(const vic_visibilities *visibilities, const vic_grid_design *design,
                            vic_tiles **tiles, vic_error *error);
void vic_tiles_free(vic_tiles *tiles);
VIC_DEFINE_AUTO(vic_tiles)

/* Moves `*run` on until it has passed `enough` samples or reached `end`; returns how many it
 * passed. */
size_t vic_take_samples(const vic_run **run, const vic_run *end, size_t enough);

/* The part of a job whose segments are from `low` up to but not including `high`. */
vic_job vic_job_within(const vic_job *job, int low, int high);

/* Tiles are numbered u * vic_tiles_along(v axis) + v. */
static inline int vic_tiles_along(const vic_uv_axis *axis) {
    return axis->length / VIC_TILE + 1;
}

#endif
