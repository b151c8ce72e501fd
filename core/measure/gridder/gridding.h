/* The part of the gridder that a device may take over: between the samples, and the image before
   the windows are divided out. The plan stays the gridder's. */
#ifndef VIC_MEASURE_GRIDDER_GRIDDING_H
#define VIC_MEASURE_GRIDDER_GRIDDING_H

#include "device/device.h"
#include "measure/gridder/tiles.h"

typedef struct vic_device_gridder vic_device_gridder;

/* All arrays are on the host, as for vic_grid and vic_degrid. */
typedef struct vic_gridding {
    /* Copies the plan. `*gridder`, if it is set, is the caller's to free even after a failure. */
    vic_status (*create)(vic_device *device, const vic_grid_design *design, const vic_tiles *tiles,
                         vic_device_gridder **gridder, vic_error *error);
    void (*free)(vic_device_gridder *gridder);
    vic_status (*grid)(vic_device_gridder *gridder, const float *weight, const vic_complex *value,
                       float *image, vic_error *error);
    vic_status (*degrid)(vic_device_gridder *gridder, const float *image, vic_complex *value,
                         vic_error *error);
} vic_gridding;

#endif
