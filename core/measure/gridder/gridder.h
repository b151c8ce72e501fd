/* The measurement equation and its adjoint, by convolutional gridding:
       degrid:  V_k  = sum_pixels I exp(+2 pi i (u_k l + v_k m + w_k (n - 1)))
       grid:    I    = sum_k weight_k Re[V_k exp(-2 pi i (u_k l + v_k m + w_k (n - 1)))]
   There is no factor 1 / n, and pixels beyond the horizon count as 0. Results do not depend on the
   thread count. */
#ifndef VIC_MEASURE_GRIDDER_GRIDDER_H
#define VIC_MEASURE_GRIDDER_GRIDDER_H

#include "base/geometry.h"
#include "visibility/visibilities.h"

#define VIC_DEFAULT_ACCURACY 1e-4
#define VIC_BEST_ACCURACY 1e-6
#define VIC_WORST_ACCURACY 1e-2

enum {
    VIC_MAX_W_PLANES = 10000
};

typedef enum {
    VIC_W_AS_NEEDED, /* the w-term is applied if leaving it out would miss the accuracy */
    VIC_W_IGNORED,   /* a flat sky, which has no horizon either: what a PSF's lags need */
} vic_w_mode;

typedef struct vic_gridder vic_gridder;

/* Plans for the samples whose stored weight is above 0. `accuracy` bounds the rms error over the
   rms of the result, unless the terms of the sum largely cancel. `visibilities` must outlive the
   gridder. */
vic_status vic_gridder_create(const vic_visibilities *visibilities, vic_geometry geometry,
                              double accuracy, vic_w_mode w_mode, vic_gridder **gridder,
                              vic_error *error);

/* Direction cosines, east and north. */
typedef struct {
    double l, m;
} vic_cosines;

/* The same for a window about `centre`, which lies within the horizon unless that is (0, 0). In the
   equations, l and m count from the centre, and n - 1 stands for n less its tangent plane there:
   the caller takes that plane into the samples' phases and their u and v. */
vic_status vic_gridder_create_about(const vic_visibilities *visibilities, vic_geometry geometry,
                                    vic_cosines centre, double accuracy, vic_w_mode w_mode,
                                    vic_gridder **gridder, vic_error *error);
void vic_gridder_free(vic_gridder *gridder);
VIC_DEFINE_AUTO(vic_gridder)

/* From now on it works on `device`, which must outlive it, if that has a gridder. A NULL device is
   the CPU. Call it at most once. */
struct vic_device;
vic_status vic_gridder_move(vic_gridder *gridder, struct vic_device *device, vic_error *error);

/* How many w-planes it uses; 0 if it leaves the w-term out. */
int vic_gridder_w_planes(const vic_gridder *gridder);

/* Overwrites `image`. `weight` and `value` have an element for each sample; a NULL `value` stands
   for ones. Work space is held only during the call. */
vic_status vic_grid(const vic_gridder *gridder, const float *weight, const vic_complex *value,
                    float *image, vic_error *error);

/* Overwrites `value`, with 0 for unusable samples. */
vic_status vic_degrid(const vic_gridder *gridder, const float *image, vic_complex *value,
                      vic_error *error);

#endif
