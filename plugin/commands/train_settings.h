/* From the options of `viclean train` to a run that is about to begin, or to go on. */
#ifndef VIC_COMMANDS_TRAIN_SETTINGS_H
#define VIC_COMMANDS_TRAIN_SETTINGS_H

#include "plugin/parameters/arguments.h"
#include "train/checkpoint.h"

/* The batch is left at 0 unless given. `*start` gets the first weights. */
vic_status vic_settle_new_training(const vic_arguments *arguments, int ranks,
                                   vic_training_settings *settings, vic_net_weights **start,
                                   vic_error *error);

/* `settings` are a checkpoint's. Only the length and the learning rate may change. */
vic_status vic_settle_resumed_training(const vic_arguments *arguments, int ranks,
                                       vic_training_settings *settings, vic_error *error);

#endif
