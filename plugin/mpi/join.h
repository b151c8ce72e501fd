/* Working together under mpirun. MPI is in a module that is opened only there, so that ordinary
   runs neither need it nor wait for it. */
#ifndef VIC_MPI_JOIN_H
#define VIC_MPI_JOIN_H

#include <stdbool.h>

#include "base/error.h"
#include "base/ranks.h"

/* The functions are NULL in a process that is alone. */
typedef struct {
    vic_ranks ranks;
    /* Each send is met by a receive of the same size, and waits for it. */
    void (*send)(int to, const void *bytes, size_t size);
    void (*receive)(int from, void *bytes, size_t size);
    /* Says that this rank's part of the job is done. If the process ends without it, as after a
       failure, it takes the other ranks with it, so that none waits for ever. */
    void (*leave)(void);
} vic_mpi;

/* Without a launcher, the process is alone. */
vic_status vic_join_mpi(vic_mpi *mpi, vic_error *error);

/* Whether the launcher lets its processes find each other, and the user has not forbidden it. Plain
   srun may start many that have nothing to do with one another. */
bool vic_mpi_is_offered(void);

/* How many processes the launcher started on this machine; 1 without a launcher. */
int vic_ranks_on_machine(void);

/* What the module exports. `join` fails if MPI has been ended, or an earlier job was not left. */
#define VIC_MPI_SYMBOL "vic_mpi_module_2"
typedef struct {
    bool (*join)(vic_mpi *mpi);
} vic_mpi_module;

#endif
