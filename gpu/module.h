/* What the CUDA module exports: one symbol, named by VIC_GPU_SYMBOL. */
#ifndef VIC_GPU_MODULE_H
#define VIC_GPU_MODULE_H

#include "device/device.h"

#define VIC_GPU_FILE "libviclean-gpu.so"
#define VIC_GPU_SYMBOL "vic_gpu_exports"

/* A module serves only the build that it came from. */
#define VIC_GPU_FORMULA_TEXT(name) " " #name
#define VIC_GPU_BUILD PACKAGE_VERSION VIC_FOR_EACH_FORMULA(VIC_GPU_FORMULA_TEXT)

typedef struct {
    const char *build;
    size_t table_size;
    /* Takes card `index`, counting round again past the last. */
    vic_status (*open)(int index, vic_device **device, vic_error *error);
} vic_gpu_module;

#endif
