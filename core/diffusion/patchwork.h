/* The network on a large image, a patch at a time. That bounds its memory, and lets it skip parts.
 */
#ifndef VIC_DIFFUSION_PATCHWORK_H
#define VIC_DIFFUSION_PATCHWORK_H

#include "net/network.h"

/* Pixels from (left, bottom) up to but not including (right, top). All are even. */
typedef struct {
    int left, bottom, right, top;
} vic_rectangle;

static inline vic_rectangle vic_rectangle_around(vic_rectangle a, vic_rectangle b) {
    return (vic_rectangle){VIC_MIN(a.left, b.left), VIC_MIN(a.bottom, b.bottom),
                           VIC_MAX(a.right, b.right), VIC_MAX(a.top, b.top)};
}

/* Planes that each cover `extent`. */
typedef struct {
    vic_view first;
    vic_rectangle extent;
} vic_placed_view;

/* Copies `part` of `count` planes. */
void vic_copy_part(vic_device *device, vic_placed_view to, vic_placed_view from, int count,
                   vic_rectangle part);

enum {
    VIC_MOST_RECTANGLES = 256,
    VIC_PATCH_SIDE = 1088, /* at most, with its margins */
};

/* Everything that it points to is the device's. */
typedef struct {
    int nx, ny;
    vic_view features, output; /* of the whole image; absent if the network takes that at once */
    int rectangle_count;
    vic_rectangle rectangles[VIC_MOST_RECTANGLES]; /* where it runs; they do not overlap, and it
                                                      takes each for a whole image */
} vic_patchwork;

/* Lays out the network for patches, or for whole images if that suits the device better. */
vic_status vic_patchwork_init(vic_patchwork *patchwork, vic_network *network, vic_device *device,
                              const vic_net_weights *weights, vic_net_size size, vic_error *error);

/* False if the network takes the whole image as it is, in its own buffers. */
bool vic_runs_in_patches(const vic_patchwork *patchwork);

/* From `features` to `output`, for one item. */
void vic_patchwork_run(const vic_patchwork *patchwork, const vic_network *network);

#endif
