/* The table of operations that a backend fills. Solvers, samplers and the network are written once
   against it. Operations run in order and allocate nothing; whatever they need is made beforehand.
   Each works on a batch of items, and gives an item the same result in any batch and on any number
   of threads. */
#ifndef VIC_DEVICE_DEVICE_H
#define VIC_DEVICE_DEVICE_H

#include <stdbool.h>

#include "convolve/convolver.h"
#include "device/layers.h"
#include "device/pointwise.h"
#include "wavelet/dictionary.h"

typedef struct vic_device vic_device;
typedef struct vic_device_convolver vic_device_convolver;
typedef struct vic_device_binner vic_device_binner;
typedef struct vic_device_wavelets vic_device_wavelets;

/* Conjugate gradients on (S H S + I) y = r, as the formula solve_scale leaves them. */
typedef struct {
    int iterations;
    vic_view transfers, s, r, direction, y, hy;
    vic_buffer *registers;
    int squares; /* the register that holds those of r */
} vic_solve_operands;

/* The make_ functions give NULL when out of memory. What they make lives until the device is freed,
   and they keep no pointer into the host's memory. */
struct vic_device {
    const char *name;
    size_t batch_pixels; /* it works best on batches of about this many pixels in all */
    const struct vic_gridding *gridding; /* gridding.h; NULL if the gridder does its own work */
    void (*free)(vic_device *device);

    /* Waits for the operations so far. A failure sticks, and later downloads give NaNs. */
    vic_status (*finish)(vic_device *device, vic_error *error);
    size_t (*free_memory)(vic_device *device); /* bytes */

    /* Calls `work`, or replays the operations that it called when last given the same `size` bytes
       of context. So it must call nothing but operations (no make_, upload, download or finish),
       and whatever else varies between calls must be on the device. */
    void (*repeat)(vic_device *device, void (*work)(const void *context), const void *context,
                   size_t size);

    /* Optional: see vic_side_by_side. */
    void (*side_by_side)(vic_device *device, int count, void (*work)(const void *context, int k),
                         const void *context);

    /* Optional, for a device that serves many jobs: frees all that was made since a mark. */
    size_t (*mark)(vic_device *device);
    void (*release_since)(vic_device *device, size_t mark);

    vic_buffer *(*make_buffer)(vic_device *device, size_t bytes); /* not initialised */
    void (*upload)(vic_device *device, vic_buffer *to, size_t offset, const void *from,
                   size_t bytes);
    void (*download)(vic_device *device, void *to, const vic_buffer *from, size_t offset,
                     size_t bytes);

    void (*map)(vic_device *device, int batch, const vic_map *map);

    /* A Gaussian of `sigma` pixels, at most VIC_MAX_BLUR, cut at 3 sigma, with the edge pixels
       repeated. `out` is not `in`. */
    void (*blur)(vic_device *device, int batch, int nx, int ny, int sigma, vic_view in,
                 vic_view out);

    /* Writes to a register the largest mean square in any window. The image is cut evenly into
       tiles of at most VIC_POWER_TILE pixels a side, and a window is `tiles` x `tiles` of them, or
       as many as there are. */
    void (*peak_power)(vic_device *device, int batch, int nx, int ny, int tiles, vic_view image,
                       vic_buffer *registers, int result);

    vic_device_convolver *(*make_convolver)(vic_device *device, int nx, int ny, vic_kernel kernel);
    /* Without `transfers` it convolves by the convolver's own kernel. `out` may be `in`. */
    void (*convolve)(vic_device *device, int batch, vic_device_convolver *convolver,
                     vic_view transfers, vic_view in, vic_view out);

    /* Optional: the iterations of solve_formulas.h, fused with their convolutions. It returns
       false, and does nothing, for a convolver that it has no such way for. */
    bool (*solve)(vic_device *device, int batch, vic_device_convolver *convolver,
                  const vic_solve_operands *operands);

    /* A transfer is a kernel in the form that this backend's `convolve` takes, so that each item
       can have its own. It is `transfer_floats` plain floats, which may be copied about. The kernel
       is on the host, and of the size of the convolver's own, which stays as it is. */
    size_t (*transfer_floats)(vic_device *device, const vic_device_convolver *convolver);
    void (*transform_kernel)(vic_device *device, vic_device_convolver *convolver, vic_kernel kernel,
                             vic_view transfer);

    /* Sums an image's power spectrum in bins; `bin` has a value for each cell of spectrum.h. */
    vic_device_binner *(*make_binner)(vic_device *device, int nx, int ny, const uint8_t *bin,
                                      int bin_count);
    void (*bin_power)(vic_device *device, int batch, vic_device_binner *binner, vic_view image,
                      vic_view sums);

    /* A dictionary's analysis, and its adjoint. An item has nx ny coefficients for each basis, laid
       out as dictionary.h says, and apart from its image. Neither changes its input. */
    vic_device_wavelets *(*make_wavelets)(vic_device *device, int nx, int ny,
                                          vic_dictionary dictionary);
    void (*analyse)(vic_device *device, int batch, vic_device_wavelets *wavelets, vic_view image,
                    vic_view coefficients);
    void (*synthesise)(vic_device *device, int batch, vic_device_wavelets *wavelets,
                       vic_view coefficients, vic_view image);
    /* Optional: vic_map_coefficients, fused. It returns false, and does nothing, where that would
     * not pay. */
    bool (*map_coefficients)(vic_device *device, vic_device_wavelets *wavelets, vic_view image,
                             const vic_map *map, vic_view out);

    /* `weights` are [out][in][y][x]; `bias` may be NULL. */
    vic_filter *(*make_filter)(vic_device *device, const vic_filter_shape *shape,
                               const float *weights, const float *bias);
    void (*filter)(vic_device *device, int batch, const vic_filter *filter,
                   const vic_filter_operands *operands);
    void (*normalise)(vic_device *device, int batch, vic_tensor in, vic_tensor out);
    void (*attend)(vic_device *device, int batch, const vic_attention_operands *operands);

    /* A filter for both `filter` and `filter_backward`. It keeps the views, and is of no use until
       refreshed: that repacks it from the master weights, and is due whenever they change. */
    vic_filter *(*make_trainable_filter)(vic_device *device, const vic_filter_shape *shape,
                                         const vic_filter_parameters *parameters);
    void (*refresh_filter)(vic_device *device, vic_filter *filter);
    void (*filter_backward)(vic_device *device, int batch, const vic_filter *filter,
                            const vic_filter_backward_operands *operands);
    void (*normalise_backward)(vic_device *device, int batch,
                               const vic_normalise_backward_operands *operands);
    void (*attend_backward)(vic_device *device, int batch,
                            const vic_attention_backward_operands *operands);
    void (*multiply)(vic_device *device, int batch, const vic_product_operands *operands);
};

enum {
    VIC_MAX_BLUR = 4,
    VIC_POWER_TILE = 128,
};

static inline void vic_device_free(vic_device *device) {
    if (device)
        device->free(device);
}
VIC_DEFINE_AUTO(vic_device)

/* VIC_MAP(device, batch, count, registers, formula, {operands}, .constants = {...}, ...) */
#define VIC_MAP(device, batch, elements, register_buffer, name, ...) \
    (device)->map(device, batch,                                     \
                  &(vic_map){.formula = VIC_FORMULA_##name,          \
                             .count = (elements),                    \
                             .registers = (register_buffer),         \
                             .operands = __VA_ARGS__})

/* The CPU backend, on OpenMP's current number of threads. NULL if out of memory. */
vic_device *vic_cpu_device_create(void);

/* `count` floats for each of `batch` items; for a batch of 1, all items share them. The buffer is
   NULL if out of memory. */
static inline vic_view vic_make_view(vic_device *device, int batch, size_t count) {
    return (vic_view){device->make_buffer(device, batch * count * sizeof(float)), 0,
                      batch > 1 ? count : 0};
}

/* Both take NULL. */
static inline size_t vic_device_mark(vic_device *device) {
    return device && device->mark ? device->mark(device) : 0;
}

static inline void vic_device_release_since(vic_device *device, size_t mark) {
    if (device && device->release_since)
        device->release_since(device, mark);
}

/* Calls work(context, k) for each k below `count`. As for `repeat`, it calls nothing but
   operations. No call touches what another writes, so a device may overlap them. */
static inline void vic_side_by_side(vic_device *device, int count,
                                    void (*work)(const void *context, int k), const void *context) {
    if (device->side_by_side)
        device->side_by_side(device, count, work, context);
    else
        for (int k = 0; k < count; k++)
            work(context, k);
}

/* For one item: analyses `image` into the map's second operand, which is work space, applies the
   map, and synthesises its first operand. The map has no sum or largest value. */
static inline void vic_map_coefficients(vic_device *device, vic_device_wavelets *wavelets,
                                        vic_view image, const vic_map *map, vic_view out) {
    if (device->map_coefficients && device->map_coefficients(device, wavelets, image, map, out))
        return;
    device->analyse(device, 1, wavelets, image, map->operands[1]);
    device->map(device, 1, map);
    device->synthesise(device, 1, wavelets, map->operands[0], out);
}

/* These copy the first `count` floats, over as many items as they span. */
static inline void vic_upload(vic_device *device, vic_view to, const float *from, size_t count) {
    device->upload(device, to.buffer, to.offset * sizeof *from, from, count * sizeof *from);
}

static inline void vic_download(vic_device *device, float *to, vic_view from, size_t count) {
    device->download(device, to, from.buffer, from.offset * sizeof *to, count * sizeof *to);
}

#ifndef __cplusplus /* the GPU's kernels see this header too, and VIC_MAP is not C++ */
/* On the device, `count` floats of each item. The two do not overlap. */
static inline void vic_copy(vic_device *device, int batch, vic_view to, vic_view from,
                            size_t count) {
    VIC_MAP(device, batch, count, NULL, copy, {to, from});
}

static inline void vic_fill(vic_device *device, int batch, vic_view to, float value, size_t count) {
    VIC_MAP(device, batch, count, NULL, fill, {to}, .constants = {value});
}
#endif

#endif
