/* The transform of a real image, padded with zeros to the next quick size. */
#ifndef VIC_CONVOLVE_SPECTRUM_H
#define VIC_CONVOLVE_SPECTRUM_H

#include "base/memory.h"

/* Cell i * length_y + j is at i / length_x and j / length_y cycles a pixel, for i up to and
   including length_x / 2. */
typedef struct {
    int length_x, length_y;
    size_t cell_count;
} vic_spectrum_grid;

typedef struct vic_spectrum vic_spectrum;

vic_spectrum_grid vic_spectrum_grid_of(int nx, int ny);

/* NULL if out of memory. */
vic_spectrum *vic_spectrum_create(int nx, int ny);
void vic_spectrum_free(vic_spectrum *spectrum);
VIC_DEFINE_AUTO(vic_spectrum)

/* Not normalised. The cells are the spectrum's own, and last until its next use. */
const float *vic_spectrum_power(vic_spectrum *spectrum, const float *image);
const float *vic_spectrum_real_part(vic_spectrum *spectrum, const float *image);

#endif
