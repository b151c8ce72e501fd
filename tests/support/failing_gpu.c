/* A GPU module for tests. It computes on the CPU, and runs out of memory as a card does once it has
   made or downloaded from $FAILING_GPU_AFTER buffers. */
#include <stdlib.h>
#include <string.h>

#include "config.h"
#include "gpu/module.h"

static vic_device cpu;
static long calls_left;

static vic_buffer *make_buffer(vic_device *device, size_t bytes) {
    return --calls_left < 0 ? NULL : cpu.make_buffer(device, bytes);
}

static void download(vic_device *device, void *to, const vic_buffer *from, size_t offset,
                     size_t bytes) {
    if (--calls_left < 0)
        memset(to, 0xff, bytes); /* NaNs */
    else
        cpu.download(device, to, from, offset, bytes);
}

static vic_status finish(vic_device *device, vic_error *error) {
    return calls_left < 0 ? VIC_FAIL(error, VIC_TOO_LARGE, "the failing GPU is full")
                          : cpu.finish(device, error);
}

static vic_status open_device(int index, vic_device **device, vic_error *error) {
    (void)index;
    const char *after = getenv("FAILING_GPU_AFTER");
    calls_left = after ? strtol(after, NULL, 10) : 0;
    vic_device *made = *device = vic_cpu_device_create();
    if (!made)
        return VIC_OUT_OF_MEMORY(error);
    cpu = *made;
    made->name = "gpu";
    made->make_buffer = make_buffer;
    made->download = download;
    made->finish = finish;
    return VIC_OK;
}

__attribute__((visibility("default")))
const vic_gpu_module vic_gpu_exports = {VIC_GPU_BUILD, sizeof(vic_device), open_device};
