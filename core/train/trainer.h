/* A run of training: the schedule, validation, and saving along the way. On a CPU, with a limit on
   the steps alone, its weights depend on neither the threads nor on where it was interrupted. */
#ifndef VIC_TRAIN_TRAINER_H
#define VIC_TRAIN_TRAINER_H

#include "base/progress.h"
#include "base/ranks.h"
#include "train/checkpoint.h"

/* A run as it stands. It lasts until `save` returns. */
typedef struct {
    const vic_training_record *record;
    const vic_net_weights *average; /* the weights to use */
    const vic_named_array *arrays;  /* for vic_checkpoint_write */
    int array_count;
    const vic_metadata *notes; /* that the weights need in their file */
    size_t note_count;
} vic_snapshot;

typedef struct {
    vic_device *device;
    vic_ranks ranks;
    /* Its skies and coverage. The last twentieth of each collection is held out for validation. */
    vic_problems_settings problems;

    /* One of the two: weights of the record's design, or the record's checkpoint. */
    const vic_net_weights *start;
    const vic_safetensors *checkpoint;

    /* Called on rank 0 at the end, on cancelling, and at least this often. */
    vic_status (*save)(void *context, const vic_snapshot *snapshot, vic_error *error);
    void *context;
    double save_seconds;
} vic_training;

/* From random weights, the chains of `general` first compound the network's errors, and the losses
   may be huge for a few hundred steps. */
static inline bool vic_training_is_young(const vic_training_record *record) {
    return record->settings.design.recipe == VIC_RECIPE_GENERAL && !record->settings.fine_tunes &&
           record->history.steps < 500;
}

/* About how much of a device's memory each rank needs. */
double vic_training_bytes(const vic_training_settings *settings);

/* Goes on from `record`, whose history is empty for a new run, and keeps it up to date. If any rank
   is cancelled, all save and are. After any other failure the rest must be ended from outside. */
vic_status vic_train(const vic_training *training, vic_training_record *record,
                     const vic_progress *progress, vic_error *error);

#endif
