#include "convolve/transform.h"

#include <stdlib.h>

vic_convolver *vic_transform_create(int nx, int ny, int least_length_x, int least_length_y) {
    VIC_AUTO_PTR(vic_convolver) made = VIC_NEW_ZEROED(vic_convolver, 1);
    if (!made)
        return NULL;
    vic_convolution *c = &made->shape;
    c->nx = nx;
    c->ny = ny;
    c->length_x = vic_fft_good_length(least_length_x);
    c->length_y = vic_fft_good_length(least_length_y);
    c->column_blocks = c->length_x / 2 / VIC_COLUMN_BLOCK + 1;
    /* An odd number of cache lines keeps blocks of columns, and lines, out of each other's sets. */
    c->stored_rows = VIC_ROUND_UP(ny, VIC_ROW_BLOCK) + 1;
    c->line_stride = VIC_ROUND_UP(VIC_MAX(c->length_x, c->length_y), 16) + 24;
    c->forward_x = vic_fft_create(c->length_x, VIC_FFT_FORWARD);
    c->backward_x = vic_fft_create(c->length_x, VIC_FFT_BACKWARD);
    c->forward_y = vic_fft_create(c->length_y, VIC_FFT_FORWARD);
    c->backward_y = vic_fft_create(c->length_y, VIC_FFT_BACKWARD);
    size_t columns = (size_t)c->column_blocks * VIC_COLUMN_BLOCK;
    c->spectrum = VIC_NEW(vic_complex, columns * c->stored_rows);
    c->transfer = VIC_NEW(float, columns * c->length_y);
    made->passes = VIC_SIMD_PICK(vic_convolver_passes);
    made->threads = omp_get_max_threads();
    made->scratch = VIC_NEW(vic_complex, c->line_stride * VIC_SCRATCH_LINES * made->threads);
    if (!c->forward_x || !c->backward_x || !c->forward_y || !c->backward_y || !c->spectrum ||
        !c->transfer || !made->scratch)
        return NULL;
    return vic_steal(&made);
}

void vic_convolver_free(vic_convolver *convolver) {
    if (!convolver)
        return;
    vic_convolution *c = &convolver->shape;
    vic_fft_free(c->forward_x);
    vic_fft_free(c->backward_x);
    vic_fft_free(c->forward_y);
    vic_fft_free(c->backward_y);
    free(c->spectrum);
    free(c->transfer);
    free(convolver->scratch);
    free(convolver->kernel_rows);
    free(convolver);
}

void vic_transform_rows(const vic_convolver *convolver, const float *image) {
    const vic_convolution *c = &convolver->shape;
#pragma omp for schedule(static)
    for (int block = 0; block < c->stored_rows / VIC_ROW_BLOCK; block++)
        convolver->passes->rows_forward(c, block, image + (size_t)block * VIC_ROW_BLOCK * c->nx,
                                        c->nx, c->ny - block * VIC_ROW_BLOCK,
                                        own_scratch(convolver));
}
