#include "convolve/convolver_passes.h"

#include <string.h>

#include "base/simd_vector.h"

/* Four complex values, as their parts and as opaque pairs. */
typedef float quad __attribute__((vector_size(32), aligned(4), may_alias));
typedef double pairs __attribute__((vector_size(32), aligned(4), may_alias));

#define REVERSED_CONJUGATE(q) \
    (__builtin_shufflevector(q, q, 6, 7, 4, 5, 2, 3, 0, 1) * (quad){1, -1, 1, -1, 1, -1, 1, -1})
#define TIMES_I(q) \
    (__builtin_shufflevector(q, q, 1, 0, 3, 2, 5, 4, 7, 6) * (quad){-1, 1, -1, 1, -1, 1, -1, 1})

enum {
    LINES_PER_ROW_BLOCK = VIC_ROW_BLOCK / 2
};

VIC_INLINE vic_complex *spectrum_at(const vic_convolution *c, int row, int column) {
    size_t block = column / VIC_COLUMN_BLOCK;
    return c->spectrum + (block * c->stored_rows + row) * VIC_COLUMN_BLOCK +
           column % VIC_COLUMN_BLOCK;
}

static void interleave(const float *restrict re, const float *restrict im, int count,
                       vic_complex *restrict line) {
    if (im) {
#pragma omp simd
        for (ptrdiff_t x = 0; x < count; x++) {
            line[x].re = re[x];
            line[x].im = im[x];
        }
    } else {
        for (int x = 0; x < count; x++)
            line[x] = (vic_complex){re ? re[x] : 0, 0};
    }
}

static void rows_forward(const vic_convolution *c, int block, const float *rows, int width,
                         int row_count, vic_complex *scratch) {
    int length = c->length_x;
    vic_complex *padded = scratch + LINES_PER_ROW_BLOCK * c->line_stride;
    memset(padded + width, 0, (length - width) * sizeof *padded);
    for (int j = 0; j < LINES_PER_ROW_BLOCK; j++) {
        vic_complex *line = scratch + j * c->line_stride;
        interleave(2 * j < row_count ? rows + (size_t)2 * j * width : NULL,
                   2 * j + 1 < row_count ? rows + (size_t)(2 * j + 1) * width : NULL, width,
                   padded);
        vic_fft_run(c->forward_x, padded, line);
        line[length] = line[0];
    }
    /* Twice each row's spectrum, from the symmetric and antisymmetric parts of its line's. */
    for (int k = 0; k <= length / 2; k += 4) {
        vic_complex *out = spectrum_at(c, block * VIC_ROW_BLOCK, k);
        for (int j = 0; j < LINES_PER_ROW_BLOCK; j++, out += 2 * VIC_COLUMN_BLOCK) {
            const vic_complex *line = scratch + j * c->line_stride;
            quad here = *(const quad *)(line + k), far = *(const quad *)(line + length - k - 3);
            quad mirrored = REVERSED_CONJUGATE(far), difference = mirrored - here;
            *(quad *)out = here + mirrored;
            *(quad *)(out + VIC_COLUMN_BLOCK) = TIMES_I(difference);
        }
    }
}

static void rows_backward(const vic_convolution *c, int block, float *rows, int row_count,
                          vic_complex *scratch) {
    int length = c->length_x, width = c->nx;
    for (int k = 0; k <= length / 2; k += 4) {
        const vic_complex *in = spectrum_at(c, block * VIC_ROW_BLOCK, k);
        for (int j = 0; j < LINES_PER_ROW_BLOCK; j++, in += 2 * VIC_COLUMN_BLOCK) {
            __builtin_prefetch(in + (size_t)2 * c->stored_rows * VIC_COLUMN_BLOCK + 2 * (k & 4));
            vic_complex *line = scratch + j * c->line_stride;
            quad even = *(const quad *)in, odd = *(const quad *)(in + VIC_COLUMN_BLOCK);
            quad turned = TIMES_I(odd), difference = even - turned;
            *(quad *)(line + k) = even + turned;
            *(quad *)(line + length - k - 3) = REVERSED_CONJUGATE(difference);
        }
    }
    vic_complex *restrict line = scratch + LINES_PER_ROW_BLOCK * c->line_stride;
    for (int j = 0; 2 * j < row_count; j++) {
        vic_fft_run(c->backward_x, scratch + j * c->line_stride, line);
        float *restrict even = rows + (size_t)2 * j * width, *restrict odd = even + width;
        if (2 * j + 1 < row_count) {
#pragma omp simd
            for (ptrdiff_t x = 0; x < width; x++) {
                even[x] = line[x].re;
                odd[x] = line[x].im;
            }
        } else {
            for (int x = 0; x < width; x++)
                even[x] = line[x].re;
        }
    }
}

VIC_INLINE void transpose_4x4(const vic_complex *from, size_t from_stride, vic_complex *to,
                              size_t to_stride) {
    pairs a = *(const pairs *)from, b = *(const pairs *)(from + from_stride);
    pairs c = *(const pairs *)(from + 2 * from_stride),
          d = *(const pairs *)(from + 3 * from_stride);
    pairs ab_even = __builtin_shufflevector(a, b, 0, 4, 2, 6);
    pairs ab_odd = __builtin_shufflevector(a, b, 1, 5, 3, 7);
    pairs cd_even = __builtin_shufflevector(c, d, 0, 4, 2, 6);
    pairs cd_odd = __builtin_shufflevector(c, d, 1, 5, 3, 7);
    *(pairs *)to = __builtin_shufflevector(ab_even, cd_even, 0, 1, 4, 5);
    *(pairs *)(to + to_stride) = __builtin_shufflevector(ab_odd, cd_odd, 0, 1, 4, 5);
    *(pairs *)(to + 2 * to_stride) = __builtin_shufflevector(ab_even, cd_even, 2, 3, 6, 7);
    *(pairs *)(to + 3 * to_stride) = __builtin_shufflevector(ab_odd, cd_odd, 2, 3, 6, 7);
}

/* The last block ends after the group of four that holds the Nyquist column. */
VIC_INLINE int columns_in(const vic_convolution *c, int block) {
    return VIC_MIN(VIC_COLUMN_BLOCK, c->length_x / 2 + 4 - block * VIC_COLUMN_BLOCK);
}

VIC_INLINE void gather_columns(const vic_convolution *c, int block, vic_complex *lines) {
    const vic_complex *stored = spectrum_at(c, 0, block * VIC_COLUMN_BLOCK);
    int columns = columns_in(c, block);
    size_t stride = c->line_stride;
    for (int y = 0; y < c->ny; y += 4)
        for (int j = 0; j < columns; j += 4)
            transpose_4x4(stored + y * VIC_COLUMN_BLOCK + j, VIC_COLUMN_BLOCK,
                          lines + j * stride + y, stride);
}

VIC_INLINE void transform_column(const vic_convolution *c, vic_complex *line, vic_complex *out) {
    memset(line + c->ny, 0, (c->length_y - c->ny) * sizeof *line);
    vic_fft_run(c->forward_y, line, out);
}

static void filter_columns(const vic_convolution *c, int block, vic_complex *scratch) {
    int columns = columns_in(c, block), length = c->length_y;
    size_t stride = c->line_stride;
    vic_complex *restrict frequencies = scratch + VIC_COLUMN_BLOCK * stride;
    gather_columns(c, block, scratch);
    for (int j = 0; j < columns; j++) {
        const float *restrict transfer =
            c->transfer + (size_t)(block * VIC_COLUMN_BLOCK + j) * length;
        transform_column(c, scratch + j * stride, frequencies);
#pragma omp simd
        for (ptrdiff_t k = 0; k < length; k++) {
            frequencies[k].re *= transfer[k];
            frequencies[k].im *= transfer[k];
        }
        vic_fft_run(c->backward_y, frequencies, scratch + j * stride);
    }
    vic_complex *stored = spectrum_at(c, 0, block * VIC_COLUMN_BLOCK);
    for (int y = 0; y < c->ny; y += 4)
        for (int j = 0; j < columns; j += 4)
            transpose_4x4(scratch + j * stride + y, stride, stored + y * VIC_COLUMN_BLOCK + j,
                          VIC_COLUMN_BLOCK);
}

static void keep_columns(const vic_convolution *c, int block, bool squared, float scale,
                         vic_complex *scratch) {
    vic_complex *frequencies = scratch + VIC_COLUMN_BLOCK * c->line_stride;
    gather_columns(c, block, scratch);
    for (int j = 0; j < columns_in(c, block); j++) {
        float *kept = c->transfer + (size_t)(block * VIC_COLUMN_BLOCK + j) * c->length_y;
        transform_column(c, scratch + j * c->line_stride, frequencies);
#pragma omp simd
        for (ptrdiff_t k = 0; k < c->length_y; k++) {
            float re = scale * frequencies[k].re, im = scale * frequencies[k].im;
            kept[k] = squared ? re * re + im * im : re;
        }
    }
}

static void make_transfer(const vic_convolution *c, int block, vic_complex *scratch) {
    /* The half undoes the doubling in an image's rows_forward. The kernel's own doubling stands for
       its lags y < 0, whose transform is the conjugate of this one. */
    keep_columns(c, block, false, 0.5f / ((float)c->length_x * (float)c->length_y), scratch);
}

static void make_spectrum(const vic_convolution *c, int block, bool squared, vic_complex *scratch) {
    keep_columns(c, block, squared, 0.5f, scratch);
}

const vic_convolver_passes VIC_SIMD_NAME(vic_convolver_passes) = {
    rows_forward, filter_columns, rows_backward, make_transfer, make_spectrum};
