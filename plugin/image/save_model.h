/* --savemodel modelcolumn: the model's visibilities, into MODEL_DATA of the inputs. */
#ifndef VIC_IMAGE_SAVE_MODEL_H
#define VIC_IMAGE_SAVE_MODEL_H

#include "imager/predict.h"
#include "plugin/run/inputs.h"

bool vic_saves_model(const vic_arguments *arguments);

/* Refuses, before any imaging, inputs whose model could not be saved. Does nothing without
   --savemodel. */
vic_status vic_inputs_check_model(const vic_inputs *inputs, const vic_arguments *arguments,
                                  vic_error *error);

typedef struct {
    /* The model of one plane, which must last until the next call. NULL planes are an empty sky. */
    vic_status (*lend)(void *context, size_t channel, int stokes, vic_sky_model *sky,
                       vic_error *error);
    void *context;
    const vic_field *centre; /* of the models; NULL for that of the layout */
} vic_model_lender;

/* One process calls it, once all have stopped reading the inputs. */
vic_status vic_inputs_save_model(const vic_inputs *inputs, vic_planes *planes,
                                 vic_model_lender model, const vic_progress *progress,
                                 vic_error *error);

#endif
