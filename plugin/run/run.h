/* The commands. Each is given checked arguments, and runs in the C locale. */
#ifndef VIC_RUN_RUN_H
#define VIC_RUN_RUN_H

#include <stdio.h>

#include "plugin/parameters/arguments.h"
#include "plugin/products/results.h"

typedef struct {
    const vic_arguments *arguments;
    const vic_progress *progress;
    char **notes; /* all that `progress` has been told so far */
    size_t note_count;
    FILE *report; /* what the user is shown at the end */

    bool writes_nothing; /* the image command leaves its results in memory alone */

    /* Results, which become the job's */
    vic_images *images;   /* of a lone plane */
    vic_results *results; /* of any number; it borrows from `images` */
    char *summary;
} vic_run;

vic_status vic_run_image(vic_run *run, vic_error *error);
vic_status vic_run_info(vic_run *run, vic_error *error);
vic_status vic_run_simulate(vic_run *run, vic_error *error);
vic_status vic_run_train(vic_run *run, vic_error *error);
vic_status vic_run_deconvolve(vic_run *run, vic_error *error);
vic_status vic_run_compare(vic_run *run, vic_error *error);
vic_status vic_run_test_structure(vic_run *run, vic_error *error);

#endif
