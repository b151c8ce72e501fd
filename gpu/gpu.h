/* The GPU, as a device. Only a module that is opened here, at run time, links CUDA. */
#ifndef VIC_GPU_GPU_H
#define VIC_GPU_GPU_H

#include "device/device.h"

/* Whether this machine has NVIDIA's driver. Quick. */
bool vic_gpu_has_driver(void);

/* Opens card `index`, counting round again past the last. Fails with VIC_NO_GPU and the reason. The
   device is for the calling thread. */
vic_status vic_gpu_open(int index, vic_device **device, vic_error *error);

/* Gives a tiny problem to the device and to the CPU, and fails with VIC_NO_GPU if they differ by
   more than rounding explains. */
vic_status vic_gpu_prove(vic_device *device, vic_error *error);

#endif
