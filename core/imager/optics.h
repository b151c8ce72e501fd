/* How the sky of an image reaches the visibilities. */
#ifndef VIC_IMAGER_OPTICS_H
#define VIC_IMAGER_OPTICS_H

#include "measure/primary_beam.h"

typedef enum {
    VIC_GRIDDER_WPROJECT, /* applies the w-term wherever it matters */
    VIC_GRIDDER_STANDARD, /* leaves it out */
    VIC_GRIDDER_MOSAIC,   /* applies it, and each pointing's primary beam */
} vic_gridder_kind;

typedef struct {
    vic_geometry geometry;
    vic_gridder_kind gridder;
    double accuracy;
    double reference_frequency; /* Hz: Taylor terms are in (frequency - reference) / reference */
    vic_beam_pattern pattern;
    struct vic_device *device; /* NULL for the CPU */
} vic_optics;

#endif
