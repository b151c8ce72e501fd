#include "diffusion/whitener.h"

#include <stdlib.h>

#include "convolve/spectrum.h"

/* The kernel reaches this far whatever the image's size. Its side is a quick length. */
enum {
    REACH = 128,
    SIDE = 2 * REACH,
};

/* Against a mean uv density of 1. It bounds the gain between the tracks. */
#define LEAST_DENSITY 0.1f

static int wrapped(int lag) {
    return (lag + SIDE) % SIDE;
}

/* Under a triangular taper the PSF's transform is a smoothed uv density, and never negative. */
static void taper_psf(vic_kernel psf, float *tapered) {
    int reach_x = VIC_MIN(REACH, psf.nx / 2), reach_y = VIC_MIN(REACH, psf.ny / 2);
    for (int y = 1 - reach_y; y < reach_y; y++) {
        const float *row = psf.values + (size_t)(psf.ny / 2 + y) * psf.nx + psf.nx / 2;
        for (int x = 1 - reach_x; x < reach_x; x++)
            tapered[wrapped(y) * SIDE + wrapped(x)] = row[x] *
                                                      (1 - (float)abs(x) / (float)reach_x) *
                                                      (1 - (float)abs(y) / (float)reach_y);
    }
}

/* A real, even image is its own kind of transform: this one serves in both directions. The result
   has its origin at (`origin`, `origin`). */
static void transform_in_place(vic_spectrum *spectrum, float *image, int origin) {
    const float *half = vic_spectrum_real_part(spectrum, image);
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++) {
            int u = wrapped(x - origin), v = wrapped(y - origin);
            image[y * SIDE + x] =
                u <= REACH ? half[u * SIDE + v] : half[wrapped(-u) * SIDE + wrapped(-v)];
        }
}

vic_device_convolver *vic_make_whitener(vic_device *device, vic_kernel psf) {
    VIC_AUTO float *image = VIC_NEW_ZEROED(float, (size_t)SIDE * SIDE);
    VIC_AUTO_PTR(vic_spectrum) spectrum = vic_spectrum_create(SIDE, SIDE);
    if (!image || !spectrum)
        return NULL;
    taper_psf(psf, image);
    transform_in_place(spectrum, image, 0);
    for (int i = 0; i < SIDE * SIDE; i++)
        image[i] = 1 / (SIDE * SIDE * sqrtf(fmaxf(image[i], 0) + LEAST_DENSITY));
    transform_in_place(spectrum, image, REACH);
    return device->make_convolver(device, psf.nx / 2, psf.ny / 2, (vic_kernel){image, SIDE, SIDE});
}
