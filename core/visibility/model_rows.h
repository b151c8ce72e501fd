/* The visibilities of an image's model for every selected sample, flagged or not, in the terms of
   its file: its own phase centre, channels and correlations. */
#ifndef VIC_VISIBILITY_MODEL_ROWS_H
#define VIC_VISIBILITY_MODEL_ROWS_H

#include "visibility/planes.h"

typedef struct {
    /* Fills `values` for the samples of `where` whose weight is above 0, from one plane's model. */
    vic_status (*predict)(void *context, size_t channel, int stokes, const vic_visibilities *where,
                          const vic_dataset_pointing *pointing, vic_complex *values,
                          vic_error *error);
    /* Takes neighbouring rows of the source, of which only the samples with a weight above 0 are
       selected. Of each row, only its field is set. */
    vic_status (*take)(void *context, const vic_chunk *chunk, vic_error *error);
    void *context;
    const vic_field *centre; /* of the model; NULL for the layout's */
} vic_model_job;

/* For the source of that index. A cube's model is interpolated as its data were, and selects only
   the samples that its axis covers. The image of one hand selects only that hand. */
vic_status vic_planes_predict(vic_planes *planes, size_t source, const vic_model_job *job,
                              const vic_progress *progress, vic_error *error);

#endif
