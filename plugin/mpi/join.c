#include "plugin/mpi/join.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "base/module.h"
#include "base/numbers.h"

#define MODULE_FILE "libviclean-mpi.so"
#define REFUSE(...) VIC_FAIL(error, VIC_BAD_PARAMETER, __VA_ARGS__)

/* The count in the first of the variables that is set, or else 1. */
static long count_in(const char *const *variables) {
    for (; *variables; variables++) {
        const char *text = getenv(*variables);
        if (text)
            return strtol(text, NULL, 10);
    }
    return 1;
}

/* As Open MPI, MPICH and Slurm's srun give it. */
static long launched_count(void) {
    return count_in(
        (const char *[]){"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS", NULL});
}

int vic_ranks_on_machine(void) {
    long count = count_in((const char *[]){"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", NULL});
    return (int)VIC_CLAMP(count, 1, INT_MAX);
}

bool vic_mpi_is_offered(void) {
    const char *choice = getenv("VICLEAN_MPI");
    return !(choice && strcmp(choice, "no") == 0) &&
           (getenv("OMPI_COMM_WORLD_SIZE") || getenv("PMI_SIZE") || getenv("PMIX_RANK"));
}

vic_status vic_join_mpi(vic_mpi *mpi, vic_error *error) {
    *mpi = (vic_mpi){.ranks = VIC_ALONE};
    long launched = launched_count();
    if (launched <= 1)
        return VIC_OK;
    char path[PATH_MAX];
    if (!vic_find_module(MODULE_FILE, path))
        return REFUSE("working on %ld ranks needs " MODULE_FILE
                      ", which is built where configure finds MPI",
                      launched);
    /* MPI's own plug-ins look for its symbols. */
    void *library = dlopen(path, RTLD_NOW | RTLD_GLOBAL | RTLD_NODELETE);
    const vic_mpi_module *module = library ? dlsym(library, VIC_MPI_SYMBOL) : NULL;
    if (!module)
        return REFUSE("the MPI module cannot be loaded: %s", dlerror());
    if (!module->join(mpi))
        return REFUSE("MPI has been finalised, or an earlier job failed on this rank");
    if (mpi->ranks.count != launched)
        return REFUSE(
            "%ld processes were launched, and MPI sees %d: use the mpirun of the MPI that "
            "viclean was built with",
            launched, mpi->ranks.count);
    return VIC_OK;
}
