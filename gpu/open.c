#include "gpu/gpu.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "base/module.h"
#include "config.h"
#include "gpu/module.h"

static bool find_module(char path[PATH_MAX]) {
    const char *named = getenv("VICLEAN_GPU_MODULE");
    return named && *named ? realpath(named, path) != NULL : vic_find_module(VIC_GPU_FILE, path);
}

/* CUDA's libraries start threads and register exit handlers, so none is ever closed. */
static void *open_for_good(const char *library) {
    return dlopen(library, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
}

bool vic_gpu_has_driver(void) {
    return open_for_good("libcuda.so.1");
}

vic_status vic_gpu_open(int index, vic_device **device, vic_error *error) {
    char path[PATH_MAX];
    if (!find_module(path))
        return VIC_FAIL(error, VIC_NO_GPU,
                        "the GPU module, " VIC_GPU_FILE
                        ", is missing: it is built where configure finds nvcc and cuDNN");
    if (!vic_gpu_has_driver())
        return VIC_FAIL(error, VIC_NO_GPU, "there is no NVIDIA driver: %s", dlerror());
    void *library = open_for_good(path);
    if (!library)
        return VIC_FAIL(error, VIC_NO_GPU, "the GPU module cannot be loaded: %s", dlerror());
    const vic_gpu_module *module = dlsym(library, VIC_GPU_SYMBOL);
    if (!module || module->table_size != sizeof(vic_device) ||
        strcmp(module->build, VIC_GPU_BUILD) != 0)
        return VIC_FAIL(error, VIC_NO_GPU, "%s is not from this build of viclean", path);
    return module->open(index, device, error);
}
