/* The visibilities of a finished model, as for a Measurement Set's MODEL_DATA. */
#ifndef VIC_IMAGER_PREDICT_H
#define VIC_IMAGER_PREDICT_H

#include "imager/optics.h"

/* As vic_images holds it. */
typedef struct {
    vic_optics optics;
    const float *planes; /* Jy/pixel, one for each Taylor term */
    int term_count;
    const float *primary_beam; /* of a mosaic, whose planes include it; otherwise unused */
} vic_sky_model;

/* Overwrites `values`, one for each sample of `where`, with 0 where its weight is 0. `where` is
   phased to the image's centre, and its own values may be NULL. */
vic_status vic_predict(const vic_sky_model *sky, const vic_visibilities *where,
                       const vic_dataset_pointing *pointing, vic_complex *values, vic_error *error);

#endif
