/* A run of random draws. The same key gives the same run. */
#ifndef VIC_SIMULATE_DICE_H
#define VIC_SIMULATE_DICE_H

#include <stdbool.h>

#include "base/random.h"

typedef struct {
    vic_random_key key;
    uint64_t draws;
} vic_dice;

/* The run of one among many things. Runs of up to 2^32 draws never overlap. */
static inline vic_dice vic_dice_for(uint64_t seed, uint32_t stream, uint64_t index) {
    return (vic_dice){{seed, stream, (uint32_t)index}, index >> 32 << 32};
}

static inline double vic_uniform(vic_dice *dice, double low, double high) {
    return low + (high - low) * vic_random_uniform(dice->key, dice->draws++);
}

static inline double vic_log_uniform(vic_dice *dice, double low, double high) {
    return exp(vic_uniform(dice, log(low), log(high)));
}

static inline bool vic_chance(vic_dice *dice, double probability) {
    return vic_uniform(dice, 0, 1) < probability;
}

/* Log-uniform with this probability, and otherwise 0. */
static inline double vic_sometimes(vic_dice *dice, double probability, double low, double high) {
    return vic_chance(dice, probability) ? vic_log_uniform(dice, low, high) : 0;
}

/* From 0 to count - 1. */
static inline size_t vic_pick(vic_dice *dice, size_t count) {
    return (size_t)vic_uniform(dice, 0, (double)count);
}

static inline vic_complex vic_normal_pair(vic_dice *dice) {
    return vic_random_normal(dice->key, dice->draws++);
}

#endif
