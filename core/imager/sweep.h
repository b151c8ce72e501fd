/* The inside of a measurement: the facets of its parts, and a pass over them. */
#ifndef VIC_IMAGER_SWEEP_H
#define VIC_IMAGER_SWEEP_H

#include "imager/facet.h"
#include "imager/measurement.h"

/* A facet, and what the measurement keeps of it while its part is in memory. */
typedef struct {
    vic_facet *facet;
    const float *weights[VIC_WEIGHT_KINDS];
    float *own_weights;
    vic_complex *values; /* predicted, and then perhaps turned into residuals */
} vic_held_facet;

typedef struct {
    vic_facets *facets; /* NULL unless it is in memory */
    vic_held_facet *work;
    size_t count;
    vic_weight_sums sums;
} vic_held_part;

struct vic_measurement {
    const vic_dataset *data;
    vic_optics optics;
    const vic_weighter *weighter;
    vic_held_part *parts;
    vic_sensitivity sensitivity[VIC_WEIGHT_KINDS];

    int w_planes, predictions;

    double w_phase; /* of the facets of a mosaic, their rms */

    /* The last model that was subtracted, and what came of it */
    vic_model last;
    float *last_planes;
    bool holds_residual, knows_power;
    double power;
};

typedef vic_status (*vic_visit)(vic_measurement *measurement, vic_held_facet *work, void *context,
                                vic_error *error);

/* Visits this rank's facets in a fixed order, reading parts as needed. */
vic_status vic_sweep(vic_measurement *measurement, vic_visit visit, void *context,
                     vic_error *error);
void vic_release_parts(vic_measurement *measurement);

/* Fills the sensitivities. */
vic_status vic_survey_weights(vic_measurement *measurement, double pblimit, vic_error *error);

void vic_apply_gain(const float *gain, size_t pixels, int planes, float *images);

/* Multiplies a mosaic's PSFs by the overlap of its pointings. */
vic_status vic_taper_psfs(vic_measurement *measurement, vic_weight_kind kind, int count,
                          float *psfs, vic_error *error);

#endif
