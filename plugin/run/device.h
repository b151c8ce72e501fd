/* The device that --device asks for. */
#ifndef VIC_RUN_DEVICE_H
#define VIC_RUN_DEVICE_H

#include "base/progress.h"
#include "device/device.h"
#include "plugin/parameters/arguments.h"

/* What a job asks of a device, as estimated before it starts. */
typedef struct {
    double cpu_seconds; /* on one core */
    double bytes;       /* of a GPU's memory */
} vic_workload;

/* `gpu` fails with the reason if the GPU cannot do the work. `auto` takes the GPU if it can, and if
   that saves more time than it takes to start. Under mpirun, each rank takes its own card. */
vic_status vic_open_device(const vic_arguments *arguments, vic_workload work,
                           const vic_progress *progress, vic_device **device, vic_error *error);

/* The same, but `*gpu` is NULL where that gives the CPU. */
vic_status vic_open_gpu(const vic_arguments *arguments, vic_workload work,
                        const vic_progress *progress, vic_device **gpu, vic_error *error);

/* Whether work that ended with `status` did so because its device, which may be NULL, failed.
   `error` then says how, in place of what followed from that. */
bool vic_device_failed(vic_device *device, vic_status status, vic_error *error);

/* Whether the CPU is to take over after this failure of the GPU's; the user is then told. */
bool vic_falls_back(const vic_arguments *arguments, const vic_error *failure,
                    const vic_progress *progress);

#endif
