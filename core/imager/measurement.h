/* The visibilities, seen through one image grid. Images are normalised by the sum of the weights,
   and so are in Jy/beam. */
#ifndef VIC_IMAGER_MEASUREMENT_H
#define VIC_IMAGER_MEASUREMENT_H

#include "device/device.h"
#include "measure/gridder/gridder.h"

typedef struct {
    const float *values; /* one for each sample */
    double sum;
} vic_weights;

typedef struct vic_measurement vic_measurement;

/* `visibilities` and `device`, which is NULL for the CPU, must outlive it. */
vic_status vic_measurement_create(const vic_visibilities *visibilities, vic_geometry geometry,
                                  double accuracy, vic_device *device,
                                  vic_measurement **measurement, vic_error *error);
void vic_measurement_free(vic_measurement *measurement);
VIC_DEFINE_AUTO(vic_measurement)

int vic_measurement_w_planes(const vic_measurement *measurement);
int vic_measurement_predictions(const vic_measurement *measurement);

vic_status vic_dirty_image(const vic_measurement *measurement, vic_weights weights, float *dirty,
                           vic_error *error);

/* On the doubled grid. It has no w-term, so that it serves the whole field alike. */
vic_status vic_double_size_psf(const vic_measurement *measurement, vic_weights weights, float *psf,
                               vic_error *error);

/* Replaces a sky by its dirty image. */
vic_status vic_sky_response(vic_measurement *measurement, vic_weights weights, float *image,
                            vic_error *error);

/* These two predict the model's visibilities, unless the last call already did. */
vic_status vic_residual_image(vic_measurement *measurement, vic_weights weights, const float *model,
                              float *residual, vic_error *error);

/* The sum of the stored weight times |data - model|^2. A NULL model is an empty sky. */
vic_status vic_residual_power(vic_measurement *measurement, const float *model, double *power,
                              vic_error *error);

#endif
