/* Moves a run's arrays between the devices of its ranks and a checkpoint. */
#ifndef VIC_TRAIN_STATE_H
#define VIC_TRAIN_STATE_H

#include "base/ranks.h"
#include "train/checkpoint.h"

/* The first `common` arrays are the same on every rank. Of the rest, a checkpoint has a row for
   each rank. */
typedef struct {
    vic_device *device;
    vic_ranks ranks;
    vic_state_array arrays[VIC_MAX_CHECKPOINT_ARRAYS];
    int common, count;
} vic_training_state;

/* Every rank calls it. On rank 0, `arrays` then point into `*values`, which the caller frees. */
vic_status vic_gather_state(const vic_training_state *state, vic_named_array *arrays,
                            float **values, vic_error *error);

vic_status vic_restore_state(const vic_training_state *state, const vic_safetensors *checkpoint,
                             vic_error *error);

#endif
