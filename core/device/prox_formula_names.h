/* The formulas of prox_formulas.h, for pointwise.h. */
#ifndef VIC_DEVICE_PROX_FORMULA_NAMES_H
#define VIC_DEVICE_PROX_FORMULA_NAMES_H

#define VIC_FOR_EACH_PROX_FORMULA(X) \
    X(prox_confine)                  \
    X(prox_aim)                      \
    X(prox_pull)                     \
    X(prox_pull_weighted)            \
    X(prox_advance)                  \
    X(prox_reweight)                 \
    X(prox_norm)                     \
    X(prox_force)                    \
    X(prox_shrink)                   \
    X(prox_restrain)                 \
    X(prox_entropy)                  \
    X(prox_entropy_slope)            \
    X(prox_entropy_shift)            \
    X(prox_entropy_sum)              \
    X(prox_magnitude)                \
    X(prox_contrast)                 \
    X(prox_scale)                    \
    X(prox_step)                     \
    X(prox_clip)                     \
    X(prox_inpaint)

#endif
