/* What `viclean train` writes. Each file takes its name in one step, so a kill at any moment leaves
   either the earlier one or the new. */
#ifndef VIC_COMMANDS_TRAIN_FILES_H
#define VIC_COMMANDS_TRAIN_FILES_H

#include <stdio.h>

#include "plugin/parameters/arguments.h"
#include "train/trainer.h"

enum {
    VIC_CHECKPOINT_FILE,
    VIC_WEIGHTS_FILE,
    VIC_PLOT_FILE,
    VIC_TRAINING_FILES,
};

typedef struct {
    const vic_arguments *arguments;
    char *paths[VIC_TRAINING_FILES], *partial[VIC_TRAINING_FILES];
    char *lock_path;
    FILE *lock;
    uint64_t saved_step; /* of the checkpoint; 0 if this run has none */
} vic_training_files;

/* `files` is all zero on entry, and the caller clears it whether or not this succeeds. */
vic_status vic_name_training_files(const vic_arguments *arguments, vic_training_files *files,
                                   vic_error *error);
void vic_training_files_clear(vic_training_files *files);

/* Makes sure that they can be written, that nothing would be lost, and that no other run has them.
 */
vic_status vic_claim_training_files(vic_training_files *files, vic_error *error);

/* The `save` of a vic_training, with the files as its context. */
vic_status vic_save_training_files(void *context, const vic_snapshot *snapshot, vic_error *error);

#endif
