/* Muon (momentum, orthogonalised) for a network's inner matrices, Adam for the rest, and a running
   average of the weights. */
#ifndef VIC_TRAIN_OPTIMISER_H
#define VIC_TRAIN_OPTIMISER_H

#include "net/network.h"

/* Work space for the inner matrices of one shape. */
typedef struct {
    int first_array;
    vic_view updates[2], gram, polynomial, identity;
    vic_buffer *registers;
} vic_muon_bench;

/* Everything that it points to is the device's, but for `trainable`. The first three views are its
   state, as flat blocks like the weights. */
typedef struct {
    vic_view average, momentum, square;
    const vic_trainable *trainable;
    vic_muon_bench benches[VIC_MAX_NODES];
    int bench_count;
    vic_buffer *registers;
} vic_optimiser;

vic_status vic_optimiser_init(vic_optimiser *optimiser, const vic_trainable *trainable,
                              vic_error *error);

/* Takes step number `step`, counted from 0, then clears the gradient and refreshes the filters.
   Only the gradient's direction matters, and one that is not finite counts as zero. */
void vic_optimiser_step(const vic_optimiser *optimiser, uint64_t step, double rate);

/* Exchanges the weights and their average, and refreshes the filters. */
void vic_optimiser_swap(const vic_optimiser *optimiser);

#endif
