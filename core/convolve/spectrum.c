#include "convolve/spectrum.h"

#include "convolve/transform.h"

vic_spectrum_grid vic_spectrum_grid_of(int nx, int ny) {
    int length_x = vic_fft_good_length(nx), length_y = vic_fft_good_length(ny);
    return (vic_spectrum_grid){length_x, length_y, (size_t)(length_x / 2 + 1) * length_y};
}

vic_spectrum *vic_spectrum_create(int nx, int ny) {
    return (vic_spectrum *)vic_transform_create(nx, ny, nx, ny);
}

void vic_spectrum_free(vic_spectrum *spectrum) {
    vic_convolver_free((vic_convolver *)spectrum);
}

static const float *transform(const vic_convolver *plan, const float *image, bool squared) {
#pragma omp parallel num_threads(plan->threads)
    {
        vic_transform_rows(plan, image);
#pragma omp for schedule(static) nowait
        for (int block = 0; block < plan->shape.column_blocks; block++)
            plan->passes->make_spectrum(&plan->shape, block, squared, own_scratch(plan));
    }
    return plan->shape.transfer;
}

const float *vic_spectrum_power(vic_spectrum *spectrum, const float *image) {
    return transform((vic_convolver *)spectrum, image, true);
}

const float *vic_spectrum_real_part(vic_spectrum *spectrum, const float *image) {
    return transform((vic_convolver *)spectrum, image, false);
}
