/* The pixel grid. Pixel (x, y) is element y * nx + x, and lies at
       l = -(x - nx / 2) * cell_x (east),    m = (y - ny / 2) * cell_y (north),
   which is FITS order with CDELT1 < 0 and CRPIX = N / 2 + 1. */
#ifndef VIC_BASE_GEOMETRY_H
#define VIC_BASE_GEOMETRY_H

#include <stddef.h>

enum {
    VIC_MIN_IMAGE_SIDE = 2,
    VIC_MAX_IMAGE_SIDE = 16384,
};

typedef struct {
    int nx, ny;            /* even */
    double cell_x, cell_y; /* radians, above 0 */
} vic_geometry;

static inline size_t vic_pixel_count(vic_geometry geometry) {
    return (size_t)geometry.nx * (size_t)geometry.ny;
}

/* The PSF's grid: it holds every lag between two pixels of the image. */
static inline vic_geometry vic_doubled(vic_geometry geometry) {
    return (vic_geometry){2 * geometry.nx, 2 * geometry.ny, geometry.cell_x, geometry.cell_y};
}

#endif
