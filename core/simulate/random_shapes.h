/* Random sources. Their sizes run from a pixel to the whole field. */
#ifndef VIC_SIMULATE_RANDOM_SHAPES_H
#define VIC_SIMULATE_RANDOM_SHAPES_H

#include "simulate/plane_fft.h"
#include "simulate/shapes.h"

/* One thread's dice and work space, for images of one size. */
typedef struct {
    int nx, ny;
    size_t pixels;
    vic_dice dice; /* the caller sets it */
    const vic_shapes *shapes;
    vic_plane_fft *fft;
    float *part;  /* for the functions below */
    float *layer; /* for their callers */
} vic_painter;

/* The sides are even. NULL if out of memory. */
vic_painter *vic_painter_create(int nx, int ny);
void vic_painter_free(vic_painter *painter);
VIC_DEFINE_AUTO(vic_painter)

/* A Gaussian field of mean 0 and variance 1 with a power-law spectrum. It lasts until the next call
   of any function here. */
float *vic_random_field(vic_painter *painter);

/* These overwrite `image`, in no particular unit. The first gives blobs, a ring, a disc, a jet or
   clouds, and is nowhere negative. */
void vic_paint_source(vic_painter *painter, float *image);

/* Fluxes follow a power law. Points between pixels are spread by a cubic, with negative lobes. */
void vic_paint_points(vic_painter *painter, bool between_pixels, float *image);

/* Multiplies by the exponential of a random field whose deviation is `strength`, if above 0. */
void vic_mottle(vic_painter *painter, double strength, float *image);

/* image += layer, scaled to a largest absolute value of |peak|. */
void vic_add_layer(size_t pixels, float *image, const float *layer, double peak);

/* Scales to a largest absolute value of 1. A blank image stays blank. */
void vic_scale_to_peak(size_t pixels, float *image);

#endif
