/* Telling whether a command is the one that an earlier run did not finish. */
#ifndef VIC_RUN_RESUMABLE_H
#define VIC_RUN_RESUMABLE_H

#include "plugin/products/products.h"
#include "plugin/run/run.h"

typedef struct {
    const vic_arguments *arguments;
    const vic_run_record *record; /* for its name, inputs and masks */
    const char *const *files;     /* any others that the run reads; each may be NULL */
    size_t file_count;
    vic_ranks ranks; /* that each make planes of their own */
} vic_job_identity;

/* Lets a cube's new results outlast the run, in NAME.planes, and takes in what that holds from a
   run with the same program, parameters and unchanged files. End with vic_conclude_results. */
vic_status vic_make_resumable(vic_results *results, vic_job_identity job,
                              const vic_progress *progress, vic_error *error);

#endif
