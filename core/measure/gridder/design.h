/* The cheapest grids and kernels that reach an accuracy.

   The w-term is interpolated between planes of constant w. Samples are first mirrored to w >= 0,
   and n - 1 is measured from the middle of its range, which each halve the phase to be followed.
   The range of w is cut into segments, and a sample in segment s is shared among the planes from s
   on. A narrow field has one segment, and Lagrange's weights on a few Chebyshev nodes; a wide one
   has many, and the same kind of window as u and v. */
#ifndef VIC_MEASURE_GRIDDER_DESIGN_H
#define VIC_MEASURE_GRIDDER_DESIGN_H

#include "measure/gridder/gridder.h"
#include "measure/gridder/kernel.h"

enum {
    VIC_TILE = 32
}; /* cells along a side of the squares by which samples are sorted */

typedef struct {
    int length;   /* cells; the origin is at length / 2 */
    double scale; /* cells per wavelength, with the sign of the image's axis */
    vic_kaiser window;
    vic_taps taps;
} vic_uv_axis;

typedef enum {
    VIC_W_NONE,
    VIC_W_LAGRANGE,
    VIC_W_WINDOW,
} vic_w_method;

typedef struct {
    vic_w_method method;
    int segments, planes;
    double start, step;          /* of the segments, wavelengths */
    double middle;               /* of the range of n - 1 */
    vic_kaiser window;           /* VIC_W_WINDOW only */
    vic_transform_fit transform; /* of that window */
    vic_taps taps;
} vic_w_axis;

typedef struct {
    vic_geometry geometry;
    bool has_horizon;
    vic_cosines centre, slope; /* the slope is n's there */
    double centre_depth;       /* n - 1 there */
    vic_uv_axis u, v;
    vic_w_axis w;
} vic_grid_design;

vic_status vic_design_grid(const vic_visibilities *visibilities, vic_geometry geometry,
                           vic_cosines centre, double accuracy, vic_w_mode w_mode,
                           vic_grid_design *design, vic_error *error);

/* In wavelengths. */
double vic_plane_w(const vic_w_axis *axis, int plane);

/* Whether a row is replaced by its conjugate at -uvw. Without a w-term, that empties half the grid.
 */
VIC_ELEMENTARY bool vic_is_mirrored(const vic_row *row, bool with_w) {
    return row->uvw[with_w ? 2 : 0] < 0;
}

/* n - 1 at a squared direction cosine, without cancellation; -1 from the horizon on. */
VIC_ELEMENTARY double vic_n_less_one(double square) {
    double inside = VIC_MIN(square, 1.0);
    return -inside / (1 + sqrt(1 - inside));
}

/* What w multiplies at the pixel that is `dx` and `dy` from the centre, less its middle value. */
VIC_ELEMENTARY double vic_depth(const vic_grid_design *design, int dx, int dy) {
    double east = -dx * design->geometry.cell_x, north = dy * design->geometry.cell_y;
    double l = design->centre.l + east, m = design->centre.m + north;
    double tangent = design->centre_depth + design->slope.l * east + design->slope.m * north;
    return vic_n_less_one(l * l + m * m) - tangent - design->w.middle;
}

#endif
