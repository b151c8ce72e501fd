/* Training together under mpirun. MPI is in a module that is opened only there, so that ordinary
   runs neither need it nor wait for it. */
#ifndef VIC_MPI_JOIN_H
#define VIC_MPI_JOIN_H

#include <stdbool.h>

#include "base/error.h"
#include "base/ranks.h"

typedef struct {
    vic_ranks ranks;
    void (*leave)(void); /* NULL if there is nothing to do */
} vic_mpi;

/* Without a launcher, the process is alone. */
vic_status vic_join_mpi(vic_mpi *mpi, vic_error *error);

/* What the module exports. `join` fails if the process has used MPI and left it. */
#define VIC_MPI_SYMBOL "vic_mpi_module_1"
typedef struct {
    bool (*join)(vic_mpi *mpi);
} vic_mpi_module;

#endif
