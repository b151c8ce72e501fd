/* The skies and the uv coverage that `viclean train` is given. */
#ifndef VIC_COMMANDS_TRAIN_DATA_H
#define VIC_COMMANDS_TRAIN_DATA_H

#include "plugin/parameters/arguments.h"
#include "problems/problems.h"

typedef struct {
    vic_problems_settings problems; /* but for the side and the seed */
    uint32_t checksum;              /* of all that they follow from */
    size_t picture_count;

    vic_picture *pictures;
    vic_collection *collections;
    vic_visibilities *visibilities;
} vic_training_data;

/* `data` is all zero on entry, and the caller clears it whether or not this succeeds. */
vic_status vic_read_training_data(const vic_arguments *arguments, vic_recipe recipe,
                                  const vic_progress *progress, vic_training_data *data,
                                  vic_error *error);
void vic_training_data_clear(vic_training_data *data);

#endif
