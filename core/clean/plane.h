/* Rectangles of values on a lattice, and the filters that move them from one lattice to another.
   Lattice `level` has a point at every pixel whose coordinates are multiples of 2^level. */
#ifndef VIC_CLEAN_PLANE_H
#define VIC_CLEAN_PLANE_H

#include "base/error.h"
#include "base/geometry.h"
#include "base/memory.h"

/* It counts as 0 outside the rectangle. */
typedef struct {
    float *values;
    int left, top; /* the lattice coordinates of the first value */
    int nx, ny;
} vic_plane;

/* The value at lattice coordinates that lie within the plane. */
static inline float *vic_plane_at(const vic_plane *plane, int x, int y) {
    return plane->values + (ptrdiff_t)(y - plane->top) * plane->nx + (x - plane->left);
}

static inline size_t vic_plane_size(const vic_plane *plane) {
    return (size_t)plane->nx * (size_t)plane->ny;
}

/* One of the images that follow each other in `images`. */
static inline vic_plane vic_image_plane(vic_geometry geometry, float *images, int index) {
    return (vic_plane){images + index * vic_pixel_count(geometry), 0, 0, geometry.nx, geometry.ny};
}

/* The rectangle from -radius to radius, without values. */
static inline vic_plane vic_square(int radius) {
    return (vic_plane){NULL, -radius, -radius, 2 * radius + 1, 2 * radius + 1};
}

/* The rectangle that holds `plane` on the next coarser lattice, without values. */
vic_plane vic_coarser(const vic_plane *plane);

/* Gives `plane` the rectangle of `extent` and values that are not yet set. */
vic_status vic_plane_allocate(vic_plane *plane, vic_plane extent, vic_error *error);
void vic_plane_release(vic_plane *plane);
#define VIC_AUTO_PLANE __attribute__((cleanup(vic_plane_release))) vic_plane

/* Each of these fills the whole of `out`, whatever its rectangle. */
void vic_plane_copy(const vic_plane *in, const vic_plane *out);
/* Convolves by a symmetric kernel. */
vic_status vic_plane_filter(const vic_plane *in, const vic_plane *kernel, const vic_plane *out,
                            vic_error *error);
/* To the next coarser lattice and to the next finer one. Smooth functions keep their values. */
vic_status vic_plane_decimate(const vic_plane *in, const vic_plane *out, vic_error *error);
vic_status vic_plane_interpolate(const vic_plane *in, const vic_plane *out, vic_error *error);

#endif
