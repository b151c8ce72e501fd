/* The three passes of a convolution, each over one block of lines.

   Two image rows travel as the real and imaginary parts of one complex line. Between the passes the
   row spectra are kept in blocks of columns, so that the column pass reads contiguous memory. Rows
   that are only padding are never transformed or stored. */
#ifndef VIC_CONVOLVE_CONVOLVER_PASSES_H
#define VIC_CONVOLVE_CONVOLVER_PASSES_H

#include <stdbool.h>

#include "base/fft.h"
#include "base/simd.h"

enum {
    VIC_COLUMN_BLOCK = 8, /* complex values: one cache line */
    VIC_ROW_BLOCK = 16,
    VIC_SCRATCH_LINES = VIC_COLUMN_BLOCK + 1,
};

typedef struct {
    int nx, ny;             /* the image */
    int length_x, length_y; /* the padded transform */
    int column_blocks;      /* enough for frequencies 0 to length_x / 2 */
    int stored_rows;        /* ny, rounded up to whole blocks, and one spare row */
    size_t line_stride;     /* of the scratch lines */
    vic_fft *forward_x, *backward_x, *forward_y, *backward_y;
    vic_complex *spectrum; /* [column block][stored row][column] */
    float *transfer;       /* [column][length_y]: real, as the kernel is symmetric */
} vic_convolution;

/* `scratch` has VIC_SCRATCH_LINES lines. `rows` points at the first row of the block; rows are
   `width` long, and those from `row_count` on are zero. */
typedef struct {
    void (*rows_forward)(const vic_convolution *c, int block, const float *rows, int width,
                         int row_count, vic_complex *scratch);
    void (*filter_columns)(const vic_convolution *c, int block, vic_complex *scratch);
    void (*rows_backward)(const vic_convolution *c, int block, float *rows, int row_count,
                          vic_complex *scratch);
    /* In place of filter_columns, when the rows were those of the kernel at lags y >= 0. */
    void (*make_transfer)(const vic_convolution *c, int block, vic_complex *scratch);
    /* In place of filter_columns: `transfer` gets the image's transform, squared or its real part.
     */
    void (*make_spectrum)(const vic_convolution *c, int block, bool squared, vic_complex *scratch);
} vic_convolver_passes;

VIC_SIMD_DECLARE(vic_convolver_passes, vic_convolver_passes);

#endif
