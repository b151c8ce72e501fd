#include "mask/morphology.h"

#include <string.h>

enum {
    UNSEEN = 1,
    SEEN = 2,
};

size_t vic_mask_size(const uint8_t *mask, size_t pixels) {
    if (!mask)
        return pixels;
    uint32_t count = 0;
#pragma omp simd reduction(+ : count)
    for (size_t i = 0; i < pixels; i++)
        count += mask[i] != 0;
    return count;
}

/* Queues the unseen neighbours of a pixel, and returns the queue's new length. */
static size_t visit_neighbours(vic_geometry g, uint32_t pixel, uint8_t *mask, uint32_t *queue,
                               size_t length) {
    int x = (int)(pixel % g.nx), y = (int)(pixel / g.nx);
    const int steps[] = {-(x > 0), x < g.nx - 1, -(y > 0) * g.nx, (y < g.ny - 1) * g.nx};
    for (int i = 0; i < 4; i++)
        if (mask[pixel + steps[i]] == UNSEEN)
            mask[queue[length++] = pixel + steps[i]] = SEEN;
    return length;
}

static void keep_seen(uint8_t *mask, size_t pixels) {
#pragma omp simd
    for (size_t i = 0; i < pixels; i++)
        mask[i] = mask[i] == SEEN;
}

void vic_prune_mask(vic_geometry geometry, double least, uint32_t *queue, uint8_t *mask) {
    size_t pixels = vic_pixel_count(geometry);
    for (uint8_t *at = mask; (at = memchr(at, UNSEEN, mask + pixels - at));) {
        size_t length = 1;
        mask[queue[0] = at - mask] = SEEN;
        for (size_t i = 0; i < length; i++)
            length = visit_neighbours(geometry, queue[i], mask, queue, length);
        for (size_t i = 0; (double)length < least && i < length; i++)
            mask[queue[i]] = 0;
    }
    keep_seen(mask, pixels);
}

void vic_grow_mask(vic_geometry geometry, const uint8_t *seeds, int steps, uint32_t *queue,
                   uint8_t *within) {
    size_t pixels = vic_pixel_count(geometry), length = 0;
    for (size_t i = 0; i < pixels; i++)
        if (seeds[i]) {
            queue[length++] = i;
            within[i] *= SEEN;
        }
    for (size_t next = 0; steps > 0 && next < length; steps--)
        for (size_t end = length; next < end; next++)
            length = visit_neighbours(geometry, queue[next], within, queue, length);
    keep_seen(within, pixels);
}
