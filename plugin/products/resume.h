/* Results that outlast a run which is killed, so that the same job can go on from them. */
#ifndef VIC_PRODUCTS_RESUME_H
#define VIC_PRODUCTS_RESUME_H

#include "plugin/products/results.h"

/* Has a cube's new, empty results keep their planes in `folder`, and takes in those that a run of
   the same `job` finished there, which then count as made. Where the folder cannot be had, a note
   says so, and the results stay as they are. */
vic_status vic_resume_results(vic_results *results, const char *folder, const char *job,
                              const vic_progress *progress, vic_error *error);

/* `status` is how the run ended. The folder stays if another try could end otherwise. `results` may
   be NULL. */
void vic_conclude_results(vic_results *results, vic_status status, const vic_progress *progress);

/* For the results' own use: these log what has just been put, if there is a folder. */
vic_status vic_log_pixels(const vic_results *results, const vic_stack *kind, int plane,
                          const float *pixels, vic_error *error);
vic_status vic_log_plane(vic_results *results, int plane, vic_error *error);

#endif
