/* Made-up visibilities, and the measurement equation summed term by term in double precision. */
#ifndef VIC_TESTS_DIRECT_SUM_H
#define VIC_TESTS_DIRECT_SUM_H

#include <complex.h>

#include "base/geometry.h"
#include "visibility/visibilities.h"

typedef struct {
    size_t rows, channels; /* odd rows are in a second band, with one more channel, descending */
    double reach[3];       /* u, v and w are uniform up to this many wavelengths either way */
    double flagged;        /* the share of samples that are unusable */
    uint64_t seed;
} scatter;

/* With Gaussian values and weights from 0.5 to 1.5. The caller frees it. */
vic_visibilities *scattered_visibilities(scatter recipe);

/* Brings the count and the sum up to date with the weights. */
void recount_weights(vic_visibilities *visibilities);

/* exp(+2 pi i (u l + v m + w (n - 1))) for one sample and pixel; 0 beyond the horizon. Without the
   w-term the sky is flat. */
double complex fringe_at(const vic_visibilities *visibilities, const vic_row *row, size_t channel,
                         vic_geometry geometry, size_t pixel, bool with_w);

/* One pixel of what vic_grid makes of the stored weights and values. */
double direct_pixel(const vic_visibilities *visibilities, vic_geometry geometry, size_t pixel,
                    bool with_w);

#endif
