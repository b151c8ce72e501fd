/* The entries of the table that launch kernels. See device.h for what they do. */
#ifndef VIC_GPU_CUDA_OPERATIONS_H
#define VIC_GPU_CUDA_OPERATIONS_H

#include "device/device.h"
#include "measure/gridder/gridding.h"

#define VIC_CARD_OPERATIONS(X) \
    X(side_by_side)            \
    X(mark)                    \
    X(release_since)           \
    X(solve)                   \
    X(make_wavelets)           \
    X(analyse)                 \
    X(synthesise)              \
    X(map)                     \
    X(blur)                    \
    X(peak_power)              \
    X(make_convolver)          \
    X(convolve)                \
    X(transfer_floats)         \
    X(transform_kernel)        \
    X(make_binner)             \
    X(bin_power)               \
    X(make_filter)             \
    X(filter)                  \
    X(normalise)               \
    X(attend)                  \
    X(make_trainable_filter)   \
    X(refresh_filter)          \
    X(filter_backward)         \
    X(normalise_backward)      \
    X(attend_backward)         \
    X(multiply)

/* Each is named vic_card_ENTRY, and has the entry's own type. */
#define VIC_CARD_DECLARE(entry) __typeof__(*((vic_device *)0)->entry) vic_card_##entry;
VIC_CARD_OPERATIONS(VIC_CARD_DECLARE)

extern const vic_gridding vic_card_gridding;

#endif
