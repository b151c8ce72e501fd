/* What the trainer needs of a recipe: batches, their loss and gradient, and a validation. The
   trainer owns the weights, the optimiser, the schedule and the checkpoints. */
#ifndef VIC_TRAIN_RECIPE_H
#define VIC_TRAIN_RECIPE_H

#include "base/error.h"
#include "device/device.h"
#include "net/safetensors.h"

enum {
    VIC_MAX_STATE_ARRAYS = 16,
    VIC_MAX_OBJECTIVE_NOTES = 4,
};

/* This process's part of every batch: items `first` to `first + count` of `total`. Whatever is
   random follows from the seed, the step and an item's place in the whole batch. */
typedef struct {
    uint64_t seed;
    int first, count, total;
} vic_batch_share;

/* Contiguous, finite floats that a checkpoint must hold, beyond what follows from the step. */
typedef struct {
    const char *name;
    vic_view values;
    size_t count;
} vic_state_array;

typedef struct {
    double loss;
    char remark[96]; /* other figures, in a few words; may be empty */
} vic_validation;

/* A seed whose numbers have nothing to do with those of `seed`, or of another purpose. */
static inline uint64_t vic_derived_seed(uint64_t seed, uint32_t purpose) {
    philox4x32_ctr_t bits = vic_random_bits((vic_random_key){seed, UINT32_MAX, purpose}, 0);
    return (uint64_t)bits.v[0] << 32 | bits.v[1];
}

typedef struct vic_objective vic_objective;

/* A recipe's own struct starts with this. Its networks add to the gradient of the trainer's
   weights, and the trainer clears that gradient and refreshes the filters between steps. */
struct vic_objective {
    double rate;          /* the peak learning rate from random weights */
    double hopeless_loss; /* a loss that stays above this has diverged */
    vic_state_array arrays[VIC_MAX_STATE_ARRAYS];
    int array_count;
    vic_metadata notes[VIC_MAX_OBJECTIVE_NOTES]; /* for the weights' file */
    size_t note_count;

    /* The host's part of a step: makes problems and uploads them. Steps come in order, from 0 or
       from that of a checkpoint whose arrays have been put back. */
    vic_status (*feed)(vic_objective *objective, uint64_t step, vic_error *error);

    /* The device's part: forward, loss and backward, with no transfer or allocation. The gradient
       is that of the mean loss over this process's items. Writes each item's loss to `losses`,
       whose stride is 1, and returns how many items there were. */
    int (*descend)(vic_objective *objective, uint64_t step, vic_view losses);

    /* Steps that are this far apart give the device the same operations with the same arguments,
       random keys included, so that they can be replayed. 0 if none do. */
    int period;

    /* Scores the present weights on held-out problems, always the same ones, and leaves `arrays`
       as they were. Every process calls it with the same result. */
    vic_status (*validate)(vic_objective *objective, vic_validation *result, vic_error *error);

    void (*free)(vic_objective *objective);
};

static inline void vic_objective_free(vic_objective *objective) {
    if (objective)
        objective->free(objective);
}
VIC_DEFINE_AUTO(vic_objective)

#endif
