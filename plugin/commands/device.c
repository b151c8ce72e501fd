#include "plugin/commands/device.h"

vic_status vic_open_device(const vic_arguments *arguments, vic_workload work,
                           const vic_progress *progress, vic_device **device, vic_error *error) {
    (void)arguments, (void)work, (void)progress;
    *device = vic_cpu_device_create();
    return *device ? VIC_OK : VIC_OUT_OF_MEMORY(error);
}
