/* The gridder's hot loops, compiled for each instruction set. */
#ifndef VIC_MEASURE_GRIDDER_LOOPS_H
#define VIC_MEASURE_GRIDDER_LOOPS_H

#include "base/simd.h"
#include "measure/gridder/tiles.h"

enum {
    VIC_TILE_REACH = VIC_TILE + VIC_MAX_TAPS
}; /* cells that the loops touch, along an axis */

/* One tile's cells in a batch of w-planes. Rows are of constant u. */
typedef struct {
    vic_complex *cells; /* the tile's first, in the batch's first plane */
    size_t row_stride, plane_stride;
    int first_plane, plane_count;
} vic_patch;

typedef struct {
    /* Advances the cursor of each run's tile, having stored the run there if `tiles` has runs. */
    void (*find_runs)(const vic_grid_design *design, const vic_tiles *tiles, size_t first_row,
                      size_t end_row, uint32_t *cursor);
} vic_run_loops;

typedef struct {
    /* Adds the job's weighted samples to the patch. */
    void (*spread)(const vic_grid_design *design, const vic_tiles *tiles, const vic_job *job,
                   const float *weight, const vic_complex *value, const vic_patch *patch);
    /* Its adjoint. The batch with a sample's first plane sets the value, and later ones add to it.
     */
    void (*interpolate)(const vic_grid_design *design, const vic_tiles *tiles, const vic_job *job,
                        const vic_patch *patch, vic_complex *value);
    /* Adds one tile's patch to another of the same planes, and clears it. */
    void (*drain)(const vic_patch *from, const vic_patch *to);
} vic_sample_loops;

/* For one row of the image. A screen is exp(2 pi i w depth), with vic_depth's depths. */
typedef struct {
    void (*find_depths)(const vic_grid_design *design, int y, double *depth);
    /* out = in times `scale` and `factor`, over the transform of the window in w. A NULL `depth`
       stands for no window. `out` may be `in`. */
    void (*correct)(const vic_grid_design *design, const double *depth, double scale,
                    const double *factor, const float *in, float *out);
    /* pixels += Re[line conj(screen)]; a NULL `depth` stands for no screen. */
    void (*add_screened)(const vic_complex *line, const double *depth, double w, int count,
                         float *pixels);
    /* line = pixels screen. */
    void (*screen)(const float *pixels, const double *depth, double w, int count,
                   vic_complex *line);
} vic_screen_loops;

VIC_SIMD_DECLARE(vic_run_loops, vic_run_finder);
VIC_SIMD_DECLARE(vic_sample_loops, vic_samples);
VIC_SIMD_DECLARE(vic_screen_loops, vic_screens);

#endif
