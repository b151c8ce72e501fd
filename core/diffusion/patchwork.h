/* The network on a large image, a patch at a time. That bounds its memory, and lets it skip parts.
 */
#ifndef VIC_DIFFUSION_PATCHWORK_H
#define VIC_DIFFUSION_PATCHWORK_H

#include "net/network.h"

/* Pixels from (left, bottom) up to but not including (right, top). All are even. */
typedef struct {
    int left, bottom, right, top;
} vic_rectangle;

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
