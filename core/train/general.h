/* The objective of the `general` recipe: steps of chains on random problems. */
#ifndef VIC_TRAIN_GENERAL_H
#define VIC_TRAIN_GENERAL_H

#include "net/network.h"
#include "problems/problems.h"
#include "train/recipe.h"

enum {
    VIC_MAX_TRAINING_SIDES = 4
};

/* Steps take the sides in turn. The batch and the validation are at the first; at the others a
   batch has about as many pixels. */
typedef struct {
    int sides[VIC_MAX_TRAINING_SIDES], count;
} vic_training_sides;

/* The batches of chains that a run of about this length keeps at each side. They take turns, so
   with many a short run sees only their first steps. Random weights must begin with those, but
   trained ones would forget the rest. */
static inline int vic_groups_for(double steps, bool fine_tunes) {
    return (int)VIC_CLAMP(fine_tunes ? steps / 32 : INFINITY, 1, 16);
}

/* The side in both of the problems' settings is set here. */
vic_status vic_general_objective_create(const vic_trainable *trainable,
                                        vic_problems_settings training,
                                        vic_problems_settings held_out, vic_batch_share share,
                                        vic_training_sides sides, int groups,
                                        vic_objective **objective, vic_error *error);

#endif
