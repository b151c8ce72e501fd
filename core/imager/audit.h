/* What a deconvolver's residual visibilities say of the data. */
#ifndef VIC_IMAGER_AUDIT_H
#define VIC_IMAGER_AUDIT_H

#include "imager/measurement.h"

typedef struct {
    /* Jy/beam: the rms of the residual's image when each baseline's sign is drawn anew every hour.
       A model can absorb calibration errors and leave a clean image, but only by having baselines
       that disagree cancel each other. */
    double noise;
    double spike_share; /* of the image's variance, from residuals far above `variance_scale` */
} vic_audit;

/* `observed` is as in vic_problem. */
vic_status vic_audit_residual(vic_measurement *measurement, vic_model model, double variance_scale,
                              const uint8_t *observed, vic_audit *audit, vic_error *error);

#endif
