/* The paper's Algorithm 1: the mean square error of the noise estimated at a random timestep. */
#ifndef VIC_TRAIN_PAPER_H
#define VIC_TRAIN_PAPER_H

#include "net/network.h"
#include "problems/problems.h"
#include "train/recipe.h"

/* The two settings have the same side and coverage, which examples.h explains. The network is
   trained for that one image and array. */
vic_status vic_paper_objective_create(const vic_trainable *trainable,
                                      vic_problems_settings training,
                                      vic_problems_settings held_out, vic_batch_share share,
                                      vic_objective **objective, vic_error *error);

#endif
