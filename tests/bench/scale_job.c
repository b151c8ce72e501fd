/* Runs one job through the shared library: scale_job COMMAND [NAME VALUE]... */
#include <stdio.h>
#include <string.h>

#include "plugin/viclean.h"

int main(int argc, char **argv) {
    if (argc % 2 != 0)
        return 2;
    vic_job *job;
    vic_error error;
    vic_status status = vic_job_create(argv[1], &job, &error);
    for (int i = 2; i < argc && status == VIC_OK; i += 2)
        status =
            (strcmp(argv[i], "vis") ? vic_job_set : vic_job_add)(job, argv[i], argv[i + 1], &error);
    if (status == VIC_OK)
        status = vic_job_run(job, &error);
    vic_job_free(job);
    if (status == VIC_OK || status == VIC_UNCONVERGED)
        return 0;
    fprintf(stderr, "%s\n", error.message);
    return 1;
}
