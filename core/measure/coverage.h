/* What the uv coverage says about the image to make. */
#ifndef VIC_MEASURE_COVERAGE_H
#define VIC_MEASURE_COVERAGE_H

#include "base/geometry.h"
#include "visibility/dataset.h"

/* Over the usable samples, in wavelengths. */
typedef struct {
    double shortest, longest; /* of sqrt(u^2 + v^2) */
    double short_baseline;    /* a low quantile of it, which one odd baseline does not move */
    double w_largest, w_rms;  /* the rms is weighted */
} vic_coverage;

vic_coverage vic_measure_coverage(const vic_visibilities *visibilities);

vic_status vic_dataset_coverage(const vic_dataset *data, vic_coverage *coverage, vic_error *error);

/* Chooses whichever of the size and the cell is 0 in `wanted`, and keeps the rest. */
vic_status vic_suggest_geometry(const vic_visibilities *visibilities, vic_geometry wanted,
                                vic_geometry *geometry, vic_error *error);

/* The same, and for a mosaic the image holds every pointing. */
vic_status vic_dataset_geometry(const vic_dataset *data, vic_geometry wanted,
                                vic_geometry *geometry, vic_error *error);

#endif
