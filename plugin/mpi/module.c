/* The only code that links MPI, whose own errors end the job. */
#include <mpi.h>

#include "base/numbers.h"
#include "plugin/mpi/join.h"

enum {
    MOST_AT_ONCE = 1 << 26
};

static void sum(float *values, size_t count) {
    for (size_t done = 0; done < count; done += MOST_AT_ONCE)
        MPI_Allreduce(MPI_IN_PLACE, values + done, (int)VIC_MIN(count - done, MOST_AT_ONCE),
                      MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
}

static void leave(void) {
    MPI_Finalize();
}

/* A host program that began MPI itself also ends it. */
static bool join(vic_mpi *mpi) {
    int begun, ended, threading;
    MPI_Finalized(&ended);
    if (ended)
        return false;
    MPI_Initialized(&begun);
    if (!begun)
        MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &threading);
    *mpi = (vic_mpi){.ranks.sum = sum, .leave = begun ? NULL : leave};
    MPI_Comm_rank(MPI_COMM_WORLD, &mpi->ranks.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &mpi->ranks.count);
    return true;
}

__attribute__((visibility("default"))) const vic_mpi_module vic_mpi_module_1 = {join};
