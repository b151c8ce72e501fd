#include "convolve/convolver.h"

#include <string.h>

#include "convolve/transform.h"

/* Lag `y` of the kernel's symmetric part, with lag x = 0 first and negative lags at the end. */
static void wrap_kernel_row(const vic_convolution *c, vic_kernel kernel, int y, float *row) {
    memset(row, 0, c->length_x * sizeof *row);
    if (y > vic_kernel_reach(c->ny, kernel.ny))
        return;
    const float *above = kernel.values + (size_t)(kernel.ny / 2 + y) * kernel.nx + kernel.nx / 2;
    const float *below = kernel.values + (size_t)(kernel.ny / 2 - y) * kernel.nx + kernel.nx / 2;
    float share = y ? 0.5f : 0.25f; /* row 0 is its own mirror image, and must count once */
    for (int longest = vic_kernel_reach(c->nx, kernel.nx), x = -longest; x <= longest; x++)
        row[x < 0 ? x + c->length_x : x] = share * (above[x] + below[-x]);
}

size_t vic_transfer_floats(const vic_convolver *convolver) {
    return (size_t)convolver->shape.column_blocks * VIC_COLUMN_BLOCK * convolver->shape.length_y;
}

static vic_convolution with_transfer(const vic_convolver *convolver, float *transfer) {
    vic_convolution c = convolver->shape;
    if (transfer)
        c.transfer = transfer;
    return c;
}

void vic_transform_kernel(vic_convolver *convolver, vic_kernel kernel, float *transfer) {
    const vic_convolution shape = with_transfer(convolver, transfer), *c = &shape;
    size_t block_size = (size_t)VIC_ROW_BLOCK * c->length_x;
#pragma omp parallel num_threads(convolver->threads)
    {
        float *rows = convolver->kernel_rows + omp_get_thread_num() * block_size;
#pragma omp for schedule(static)
        for (int block = 0; block < c->stored_rows / VIC_ROW_BLOCK; block++) {
            for (int y = 0; y < VIC_ROW_BLOCK; y++)
                wrap_kernel_row(c, kernel, block * VIC_ROW_BLOCK + y, rows + y * c->length_x);
            convolver->passes->rows_forward(c, block, rows, c->length_x, VIC_ROW_BLOCK,
                                            own_scratch(convolver));
        }
#pragma omp for schedule(static)
        for (int block = 0; block < c->column_blocks; block++)
            convolver->passes->make_transfer(c, block, own_scratch(convolver));
    }
}

vic_status vic_convolver_create(int nx, int ny, vic_kernel kernel, vic_convolver **convolver,
                                vic_error *error) {
    VIC_AUTO_PTR(vic_convolver)
    made = vic_transform_create(nx, ny, vic_fft_quick_length(nx + vic_kernel_reach(nx, kernel.nx)),
                                vic_fft_quick_length(ny + vic_kernel_reach(ny, kernel.ny)));
    if (!made)
        return VIC_OUT_OF_MEMORY(error);
    made->kernel_rows =
        VIC_NEW(float, (size_t)VIC_ROW_BLOCK * made->shape.length_x * made->threads);
    if (!made->kernel_rows)
        return VIC_OUT_OF_MEMORY(error);
    vic_transform_kernel(made, kernel, made->shape.transfer);
    *convolver = vic_steal(&made);
    return VIC_OK;
}

void vic_convolve(vic_convolver *convolver, const float *in, float *out) {
    vic_convolve_by(convolver, NULL, in, out);
}

void vic_convolve_by(vic_convolver *convolver, float *transfer, const float *in, float *out) {
    const vic_convolution shape = with_transfer(convolver, transfer), *c = &shape;
    int row_blocks = c->stored_rows / VIC_ROW_BLOCK;
    size_t block_size = (size_t)VIC_ROW_BLOCK * c->nx;
#pragma omp parallel num_threads(convolver->threads)
    {
        vic_complex *scratch = own_scratch(convolver);
        vic_transform_rows(convolver, in);
#pragma omp for schedule(static)
        for (int block = 0; block < c->column_blocks; block++)
            convolver->passes->filter_columns(c, block, scratch);
#pragma omp for schedule(static) nowait
        for (int block = 0; block < row_blocks; block++)
            convolver->passes->rows_backward(c, block, out + block * block_size,
                                             VIC_MIN(VIC_ROW_BLOCK, c->ny - block * VIC_ROW_BLOCK),
                                             scratch);
    }
}
