/* What test-structure reads of a finished run: one plane's model, and its posterior or samples. */
#ifndef VIC_STRUCTURE_FINISHED_RUN_H
#define VIC_STRUCTURE_FINISHED_RUN_H

#include <jansson.h>

#include "plugin/files/image_file.h"
#include "prox/credible.h"

typedef struct {
    char *name;
    json_t *summary;
    const char *method; /* the summary's */
    int plane;
    vic_image_file *file; /* the posterior's, or the samples' */
    size_t pixels;
    double pixel_noise; /* the noise, spread over the beam */
    float *image;       /* the most probable, or the mean, in Jy/pixel */
    int sample_count;   /* 0 if it has a minimum */
    vic_minimum minimum;
    float *stored; /* what the minimum borrows from */
} vic_finished_run;

/* `name` may also be that of one of the run's products. `plane` is -1 if none was chosen. The
   caller clears `run`, which starts as zeros, whether or not this succeeds. */
vic_status vic_open_finished_run(const char *name, int plane, vic_finished_run *run,
                                 vic_error *error);
void vic_finished_run_clear(vic_finished_run *run);

vic_status vic_read_sample(const vic_finished_run *run, int sample, float *pixels,
                           vic_error *error);

#endif
