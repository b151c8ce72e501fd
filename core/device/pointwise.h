/* A device's vector operations: one formula of formulas.h applied to every element, with its sum
   left on the device. */
#ifndef VIC_DEVICE_POINTWISE_H
#define VIC_DEVICE_POINTWISE_H

#include "base/random.h"
#include "device/mcmc_formula_names.h"
#include "device/prox_formula_names.h"
#include "device/view.h"

#define VIC_FOR_EACH_FORMULA(X)  \
    X(copy)                      \
    X(fill)                      \
    X(silu_backward)             \
    X(combine)                   \
    X(add_noise)                 \
    X(paper_diffuse)             \
    X(paper_loss)                \
    X(paper_reverse)             \
    X(solve_begin)               \
    X(solve_scale)               \
    X(solve_curvature)           \
    X(solve_advance)             \
    X(solve_turn)                \
    X(solve_end)                 \
    X(train_sum)                 \
    X(train_mean)                \
    X(train_squares)             \
    X(train_logarithms)          \
    X(train_restart)             \
    X(train_level)               \
    X(train_loss)                \
    X(train_advance)             \
    X(train_diffuse)             \
    X(train_normalise)           \
    X(train_momentum)            \
    X(train_descend)             \
    X(train_adam)                \
    X(train_average)             \
    X(train_swap)                \
    X(sample_white)              \
    X(sample_widen)              \
    X(sample_pose)               \
    X(step_set)                  \
    X(step_store)                \
    X(step_start)                \
    X(step_confine)              \
    X(step_pose)                 \
    X(step_solved)               \
    X(step_images)               \
    X(step_tokens)               \
    X(step_scalars)              \
    X(step_update)               \
    VIC_FOR_EACH_PROX_FORMULA(X) \
    VIC_FOR_EACH_MCMC_FORMULA(X)

typedef enum {
#define VIC_FORMULA_NAME(name) VIC_FORMULA_##name,
    VIC_FOR_EACH_FORMULA(VIC_FORMULA_NAME)
#undef VIC_FORMULA_NAME
    VIC_FORMULA_COUNT
} vic_formula;

enum {
    VIC_MAX_OPERANDS = 10,
    VIC_MAX_CONSTANTS = 5,
    VIC_MAX_SCALARS = 5,
    VIC_REGISTER_COUNT = 8,
};

/* Scalars stay on the device, in a buffer of VIC_REGISTER_COUNT doubles for each item. Register 0
   takes the results that nobody asked for. */
typedef struct {
    vic_formula formula;
    size_t count; /* elements of one item */
    vic_view operands[VIC_MAX_OPERANDS];
    float constants[VIC_MAX_CONSTANTS];
    vic_buffer *registers;        /* may be NULL if the formula has no use for them */
    int scalars[VIC_MAX_SCALARS]; /* registers to read */
    int sum, largest;             /* registers to write; the sum is taken in double */
    vic_random_key key;           /* of the first item; the chain counts on from there */
} vic_map;

#endif
