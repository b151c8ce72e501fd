/* All that a run needs to go on exactly as it would have, as a safetensors file. */
#ifndef VIC_TRAIN_CHECKPOINT_H
#define VIC_TRAIN_CHECKPOINT_H

#include "net/design.h"
#include "train/general.h"
#include "train/history.h"

typedef struct {
    vic_net_design design;
    vic_training_sides sides;
    int groups; /* see vic_groups_for */
    uint64_t seed;
    int batch; /* over all the ranks, of whose number it is a multiple */
    int ranks;
    bool fine_tunes; /* it began from trained weights */
    bool extremes;   /* are among its problems */
    double rate;     /* at its peak; 0 stands for one that suits the rest */
    /* It ends at whichever comes first; 0 is no limit. */
    uint64_t steps;
    double seconds;
    uint32_t data_checksum; /* of the skies and the coverage */
} vic_training_settings;

typedef struct {
    vic_training_settings settings;
    double seconds; /* so far */
    vic_history history;
} vic_training_record;

enum {
    VIC_MAX_CHECKPOINT_ARRAYS = 4 + VIC_MAX_STATE_ARRAYS
};

/* The caller stages and renames. */
vic_status vic_checkpoint_write(const char *path, const vic_training_record *record,
                                const vic_named_array *arrays, int array_count, vic_error *error);

/* Checks the whole file. Its arrays are then read with vic_safetensors_read. */
vic_status vic_checkpoint_open(const char *path, vic_safetensors **file,
                               vic_training_record *record, vic_error *error);

#endif
