#include "measure/beam.h"

#include "base/numbers.h"
#include "convolve/convolver.h"

/* Beyond this many standard deviations a Gaussian is below the rounding of its peak. */
static const double REACH = 5.8;

double vic_beam_area(vic_beam beam, vic_geometry geometry) {
    return M_PI / (4 * M_LN2) * (beam.major / geometry.cell_x) * (beam.minor / geometry.cell_y);
}

/* The side of a kernel that holds a beam whose shadow on this axis has the given width. */
static int kernel_side(double width, double cell, int image_side) {
    return 2 * (int)fmin(image_side, ceil(REACH * width / VIC_FWHM_PER_SIGMA / cell) + 1);
}

vic_status vic_convolve_with_beam(vic_beam beam, vic_geometry geometry, const float *in, float *out,
                                  vic_error *error) {
    double east = sin(beam.angle), north = cos(beam.angle);
    int nx =
        kernel_side(hypot(beam.major * east, beam.minor * north), geometry.cell_x, geometry.nx);
    int ny =
        kernel_side(hypot(beam.major * north, beam.minor * east), geometry.cell_y, geometry.ny);
    VIC_AUTO float *values = VIC_NEW(float, (size_t)nx * ny);
    if (!values)
        return VIC_OUT_OF_MEMORY(error);
    int centre_x = nx / 2, centre_y = ny / 2;
#pragma omp parallel for if (ny > 128)
    for (int y = 0; y < ny; y++)
        for (int x = 0; x < nx; x++) {
            double l = (centre_x - x) * geometry.cell_x, m = (y - centre_y) * geometry.cell_y;
            double along = (l * east + m * north) * VIC_FWHM_PER_SIGMA / beam.major;
            double across = (l * north - m * east) * VIC_FWHM_PER_SIGMA / beam.minor;
            double square = along * along + across * across;
            values[(size_t)y * nx + x] = square < REACH * REACH ? (float)exp(-square / 2) : 0;
        }
    VIC_AUTO_PTR(vic_convolver) convolver = NULL;
    VIC_TRY(vic_convolver_create(geometry.nx, geometry.ny, (vic_kernel){values, nx, ny}, &convolver,
                                 error));
    vic_convolve(convolver, in, out);
    return VIC_OK;
}
