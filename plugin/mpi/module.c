/* The only code that links MPI, whose own errors end the job. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "plugin/mpi/join.h"

enum {
    MOST_AT_ONCE = 1 << 26
};

/* Our own, so that our messages never meet a host program's. */
static MPI_Comm world;
static bool has_world, is_in_job;

static int piece(size_t count, size_t done) {
    return (int)VIC_MIN(count - done, (size_t)MOST_AT_ONCE);
}

static void sum(float *values, size_t count) {
    for (size_t done = 0; done < count; done += MOST_AT_ONCE)
        MPI_Allreduce(MPI_IN_PLACE, values + done, piece(count, done), MPI_FLOAT, MPI_SUM, world);
}

static void sum_doubles(double *values, size_t count) {
    for (size_t done = 0; done < count; done += MOST_AT_ONCE)
        MPI_Allreduce(MPI_IN_PLACE, values + done, piece(count, done), MPI_DOUBLE, MPI_SUM, world);
}

static void send_bytes(int to, const void *bytes, size_t size) {
    for (size_t done = 0; done < size; done += MOST_AT_ONCE)
        MPI_Send((const char *)bytes + done, piece(size, done), MPI_BYTE, to, 0, world);
}

static void receive_bytes(int from, void *bytes, size_t size) {
    for (size_t done = 0; done < size; done += MOST_AT_ONCE)
        MPI_Recv((char *)bytes + done, piece(size, done), MPI_BYTE, from, 0, world,
                 MPI_STATUS_IGNORE);
}

static void leave(void) {
    is_in_job = false;
}

/* MPI_Finalize calls this before it waits for the other ranks, whoever began MPI. */
static int before_the_end(MPI_Comm self, int key, void *value, void *state) {
    (void)self, (void)key, (void)value, (void)state;
    return is_in_job ? MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE) : MPI_SUCCESS;
}

static void at_exit(int status, void *unused) {
    (void)unused;
    int ended;
    MPI_Finalized(&ended);
    if (!ended && is_in_job)
        MPI_Abort(MPI_COMM_WORLD, status ? status : EXIT_FAILURE);
    if (!ended)
        MPI_Finalize();
}

/* On one machine, Open MPI would spend a fifth of a second in looking for fast networks. */
static void skip_networks(void) {
    const char *here = getenv("OMPI_COMM_WORLD_LOCAL_SIZE"), *all = getenv("OMPI_COMM_WORLD_SIZE");
    if (here && all && strcmp(here, all) == 0)
        setenv("OMPI_MCA_pml", "ob1", false);
}

static void begin(void) {
    int begun, threading, key;
    MPI_Initialized(&begun);
    if (!begun) {
        skip_networks();
        MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &threading);
        on_exit(at_exit, NULL);
    }
    MPI_Comm_dup(MPI_COMM_WORLD, &world);
    MPI_Comm_set_errhandler(world, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, before_the_end, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    has_world = true;
}

static bool join(vic_mpi *mpi) {
    int ended;
    MPI_Finalized(&ended);
    if (ended || is_in_job)
        return false;
    if (!has_world)
        begin();
    is_in_job = true;
    *mpi = (vic_mpi){{.sum = sum, .sum_doubles = sum_doubles}, send_bytes, receive_bytes, leave};
    MPI_Comm_rank(world, &mpi->ranks.rank);
    MPI_Comm_size(world, &mpi->ranks.count);
    return true;
}

__attribute__((visibility("default"))) const vic_mpi_module vic_mpi_module_2 = {join};
