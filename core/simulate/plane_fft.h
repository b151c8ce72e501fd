/* The periodic transform of a real image, on one thread, and Gaussian noise of a given spectrum. */
#ifndef VIC_SIMULATE_PLANE_FFT_H
#define VIC_SIMULATE_PLANE_FFT_H

#include "base/fft.h"
#include "simulate/dice.h"

/* Mode j * columns + i is at i / nx and j / ny cycles a pixel. Neither direction is normalised. */
typedef struct {
    int nx, ny, columns;
    size_t mode_count;
    float *image;
    vic_complex *modes;
    vic_fft *forward, *backward;
} vic_plane_fft;

/* The sides are even. NULL if out of memory. */
vic_plane_fft *vic_plane_fft_create(int nx, int ny);
void vic_plane_fft_free(vic_plane_fft *fft);
VIC_DEFINE_AUTO(vic_plane_fft)

void vic_image_to_modes(const vic_plane_fft *fft);
void vic_modes_to_image(const vic_plane_fft *fft); /* spends the modes */

/* How many modes of the whole plane one of this column stands for. */
static inline int vic_mode_multiplicity(const vic_plane_fft *fft, int column) {
    return column == 0 || column == fft->columns - 1 ? 1 : 2;
}

/* Adds to the modes the noise of an image whose variance is `scale` squared times the sum of
   `power` over the whole plane. */
void vic_add_noise_modes(const vic_plane_fft *fft, const float *power, float scale, vic_dice *dice);

#endif
