/* The loops over pixels that made-up skies are painted with. */
#ifndef VIC_SIMULATE_SHAPES_H
#define VIC_SIMULATE_SHAPES_H

#include <stddef.h>

#include "base/numbers.h"
#include "base/simd.h"

/* Columns `left` up to `right` and rows `bottom` up to `top` of an image, the ends excluded. */
typedef struct {
    float *image;
    int nx, left, right, bottom, top;
} vic_patch;

/* A shape's own coordinates: its origin in pixels, and what a step in x and in y adds to each. The
   radius r is the length of (along, across). */
typedef struct {
    float x, y;
    float along[2], across[2];
} vic_axes;

/* exp(-(|r - radius| / width)^power), which is a blob if the radius is 0, and a plateau of height
   `inside` within the radius. */
typedef struct {
    float radius, width, power, inside;
} vic_ridge;

enum {
    VIC_DISC_GAPS = 4
};

/* (r + core)^-slope exp(-r^edge), with Gaussian gaps. */
typedef struct {
    float core, slope, edge;
    struct {
        float radius, width, depth;
    } gaps[VIC_DISC_GAPS];
} vic_disc;

/* A stream along the first axis, which swings by `swing` sin(`waves` along / length) radians. */
typedef struct {
    float length, swing, waves;
    float width, opening; /* at the origin, and its growth with distance */
    float fading;         /* the power of the distance by which it dims */
    float counter;        /* the brightness of the far side */
} vic_jet;

/* exp(-r^power) about a place on a jet's path, stretched along it. */
typedef struct {
    float at, length, width, power;
} vic_lobe;

typedef struct {
    /* Adds `height` times the ridge, and returns the sum of the ridge itself. */
    double (*add_ridge)(vic_patch patch, vic_axes axes, vic_ridge ridge, float height);
    /* These overwrite the patch. */
    void (*disc)(vic_patch patch, vic_axes axes, const vic_disc *disc);
    void (*jet)(vic_patch patch, vic_axes axes, vic_jet jet);
    void (*lobe)(vic_patch patch, vic_axes axes, vic_jet jet, vic_lobe lobe);
    /* Multiplies by exp(strength cos(azimuth - angle)), which fades out within r = `core`. */
    void (*tilt)(vic_patch patch, vic_axes axes, float strength, float angle, float core);
    /* Multiplies by exp(strength field). */
    void (*mottle)(float *image, const float *field, size_t count, float strength);
    /* (f^2 + knee^2)^-slope exp(-(f smoothing)^2) for the modes of plane_fft.h, 0 where slight. */
    void (*power_law)(float *power, int nx, int ny, float knee, float slope, float smoothing);
} vic_shapes;

VIC_SIMD_DECLARE(vic_shapes, vic_shape_loops);

#endif
