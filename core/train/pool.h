/* Chains part-way along, each on a problem of its own, in groups of a batch. A visit moves one
   group on by a step. Which problem a chain has at a visit follows from the seed alone, so the host
   never asks the device. */
#ifndef VIC_TRAIN_POOL_H
#define VIC_TRAIN_POOL_H

#include "diffusion/chain.h"
#include "problems/problems.h"
#include "train/recipe.h"

enum {
    VIC_POOL_ARRAYS = 4
};

typedef struct {
    int groups;
    vic_batch_share share;
    int fixed_steps; /* if not 0, each chain takes just this many, all towards the mean */
} vic_pool_settings;

typedef struct vic_pool vic_pool;

/* `network` is for the problems' size and at least the share's count, and is copied. */
vic_status vic_pool_create(const vic_network *network, const vic_problems_settings *problems,
                           vic_pool_settings settings, vic_pool **pool, vic_error *error);
void vic_pool_free(vic_pool *pool);
VIC_DEFINE_AUTO(vic_pool)

/* What a checkpoint must hold. */
void vic_pool_list_state(const vic_pool *pool, vic_state_array arrays[VIC_POOL_ARRAYS]);

/* Gives new problems to those chains of group `visit % groups` that have ended. Visits come in
   order, from 0 or from that of a restored state. */
vic_status vic_pool_feed(vic_pool *pool, uint64_t visit, vic_error *error);

/* One step of a group, on the device alone. Writes each chain's loss to `losses`, and leaves the
   gradient of their mean at the network's output. */
void vic_pool_step(const vic_pool *pool, int group, vic_view losses);

/* Starts a group's chains again, on the problems that they have. */
void vic_pool_rewind(const vic_pool *pool, int group);

typedef struct {
    vic_view x, sd, truth;
} vic_pool_images;

vic_pool_images vic_pool_images_of(const vic_pool *pool, int group);

#endif
