/* Whether the data support what an image shows in a region. */
#ifndef VIC_PROX_STRUCTURE_H
#define VIC_PROX_STRUCTURE_H

#include "prox/credible.h"

typedef enum {
    VIC_OUTSIDE,
    VIC_INSIDE,
    VIC_BORDER, /* a narrow band around the region */
} vic_patch_place;

/* A region, in a window of the image with even sides and room around it. */
typedef struct {
    int image_nx, x, y, nx, ny;
    size_t inside_count, border_count;
    uint8_t places[];
} vic_patch;

/* `region` is the image's size, and nonzero somewhere. Released with free(); NULL if out of memory.
 */
vic_patch *vic_make_patch(const uint8_t *region, int nx, int ny);

/* Where a pixel of the window lies in the image. */
static inline size_t vic_patch_pixel(const vic_patch *patch, size_t i) {
    return (patch->y + i / patch->nx) * patch->image_nx + patch->x + i % patch->nx;
}

/* Writes the region's pixels of `surrogate`: what `image` around them implies, were it sparse in
   wavelets, within the range of its border. */
vic_status vic_inpaint(const vic_patch *patch, const float *image, float *surrogate,
                       vic_error *error);

typedef struct {
    double value, low, high;
} vic_estimate;

/* Fluxes are sums of pixels. */
typedef struct {
    bool is_supported;
    vic_estimate flux;
    vic_estimate excess; /* over the background */
    double rise;         /* of U at the surrogate; NAN if tested by samples */
} vic_verdict;

/* Supported if the image with the region taken from `surrogate` is outside the credible region. */
vic_status vic_test_by_minimum(vic_landscape *landscape, const vic_patch *patch,
                               const float *surrogate, double margin, vic_verdict *verdict,
                               vic_error *error);

/* The running moments of a region's flux and excess. It starts as zeros. */
typedef struct {
    double count, mean[2], squares[2];
} vic_tally;

void vic_tally_sample(const vic_patch *patch, const float *sample, vic_tally *tally);

/* Supported if the interval of the excess over the border leaves out 0. It takes at least two
   samples; few make for wide intervals, by Student's t. */
vic_verdict vic_test_by_samples(const vic_tally *tally, double confidence);

#endif
