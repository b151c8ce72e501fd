#include "plugin/run/device.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>

#include "gpu/gpu.h"

/* To load CUDA, prove the device, make its plans and exit, as measured on an H100. */
#define START_SECONDS 0.7

/* Work on n cores goes about n to this power times as fast. */
#define SCALING 0.8

/* This process's rank among those on its machine, as launchers of MPI give it. */
static int local_rank(void) {
    static const char *const variables[] = {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",
                                            "MV2_COMM_WORLD_LOCAL_RANK", "SLURM_LOCALID"};
    for (size_t k = 0; k < VIC_COUNT(variables); k++) {
        const char *text = getenv(variables[k]);
        if (text)
            return (uint16_t)strtoul(text, NULL, 10);
    }
    return 0;
}

static vic_status open_card(vic_workload work, vic_device **gpu, vic_error *error) {
    VIC_AUTO_PTR(vic_device) device = NULL;
    VIC_TRY(vic_gpu_open(local_rank(), &device, error));
    double present = (double)device->free_memory(device);
    if (work.bytes > present)
        return VIC_FAIL(error, VIC_TOO_LARGE,
                        "the job needs about %.1f GB of the GPU's memory, and %.1f GB are free",
                        work.bytes / 1e9, present / 1e9);
    vic_status status = vic_gpu_prove(device, error);
    if (status != VIC_OK)
        return vic_device_failed(device, status, error) ? error->status : status;
    *gpu = vic_steal(&device);
    return VIC_OK;
}

bool vic_device_failed(vic_device *device, vic_status status, vic_error *error) {
    return device && status != VIC_OK && status != VIC_CANCELLED &&
           device->finish(device, error) != VIC_OK;
}

bool vic_falls_back(const vic_arguments *arguments, const vic_error *failure,
                    const vic_progress *progress) {
    if (vic_choice(arguments, VIC_P_DEVICE) != VIC_DEVICE_CHOICE_AUTO ||
        (failure->status != VIC_NO_GPU && failure->status != VIC_TOO_LARGE))
        return false;
    vic_note(progress, "computing on the CPU, since %s", failure->message);
    return true;
}

vic_status vic_open_gpu(const vic_arguments *arguments, vic_workload work,
                        const vic_progress *progress, vic_device **gpu, vic_error *error) {
    vic_device_choice choice = vic_choice(arguments, VIC_P_DEVICE);
    *gpu = NULL;
    if (choice == VIC_DEVICE_CHOICE_GPU)
        return open_card(work, gpu, error);
    int cores = VIC_MIN(omp_get_max_threads(), omp_get_num_procs());
    if (choice == VIC_DEVICE_CHOICE_CPU || work.cpu_seconds / pow(cores, SCALING) < START_SECONDS ||
        !vic_gpu_has_driver())
        return VIC_OK;
    vic_error failure;
    if (open_card(work, gpu, &failure) == VIC_OK)
        vic_note(progress, "computing on the GPU");
    else
        vic_falls_back(arguments, &failure, progress);
    return VIC_OK;
}

vic_status vic_open_device(const vic_arguments *arguments, vic_workload work,
                           const vic_progress *progress, vic_device **device, vic_error *error) {
    VIC_TRY(vic_open_gpu(arguments, work, progress, device, error));
    if (!*device)
        *device = vic_cpu_device_create();
    return *device ? VIC_OK : VIC_OUT_OF_MEMORY(error);
}
