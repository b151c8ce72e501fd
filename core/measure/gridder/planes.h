/* A batch of w-planes, and the transforms between it and the image.

   Only the box of cells that samples reach is stored, in rows of constant u. Each row is
   transformed from v to y in place; then a few columns at a time are transformed from u to x, which
   gives whole rows of the image. The image here is the sky before the windows are divided out. */
#ifndef VIC_MEASURE_GRIDDER_PLANES_H
#define VIC_MEASURE_GRIDDER_PLANES_H

#include "base/fft.h"
#include "measure/gridder/loops.h"

typedef struct vic_w_planes vic_w_planes;

/* VIC_FFT_FORWARD is for gridding. The batch is empty until vic_next_batch. NULL if out of memory.
 */
vic_w_planes *vic_w_planes_create(const vic_grid_design *design, const vic_tiles *tiles,
                                  const vic_screen_loops *loops, vic_fft_direction direction);
void vic_w_planes_free(vic_w_planes *planes);
VIC_DEFINE_AUTO(vic_w_planes)

/* The most planes that a batch has. */
int vic_batch_capacity(const vic_w_planes *planes);

/* Moves on to the next batch that any sample reaches; false if there is none. */
bool vic_next_batch(vic_w_planes *planes);

/* The part of a job that reaches the batch, which may be empty, and the cells of its tile. */
vic_job vic_job_in_batch(const vic_w_planes *planes, const vic_job *job);
vic_patch vic_patch_of(const vic_w_planes *planes, const vic_job *job);

void vic_clear_batch(vic_w_planes *planes);

/* Adds the batch, which it destroys, to `image`. */
void vic_batch_to_image(vic_w_planes *planes, float *image);

/* The adjoint. `row_used` is false for the rows of `image` that are all 0, which are not read. */
void vic_image_to_batch(vic_w_planes *planes, const float *image, const bool *row_used);

#endif
