/* Visibilities lie along the lanes. Quarter q is odd in x if q & 1, and odd in y if q & 2. */
#include <string.h>

#include "base/simd_vector.h"
#include "selfcal/arithmetic.h"
#include "selfcal/fourier_sum.h"

enum {
    ROWS = 8, /* of the image at a time, going forward */
    TILE_ROWS = VIC_LANES == 16 ? 4 : 2,
    TILE_COLUMNS = 4,
};

VIC_INLINE const float *fringes(const vic_fourier_sum *sum, int axis, int quarter) {
    return sum->fringes + (2 * axis + (quarter >> axis & 1)) * sum->padded * (sum->side / 2);
}

/* Each odd axis brings a factor i. */
VIC_INLINE int is_imaginary(int quarter) {
    return quarter == 1 || quarter == 2;
}

VIC_INLINE float sign_of(int quarter) {
    return quarter == 3 ? -1 : 1;
}

/* It is its own adjoint. */
VIC_INLINE void butterfly(float v[4]) {
    float even = v[0] + v[1], odd = v[0] - v[1], far_even = v[2] + v[3], far_odd = v[2] - v[3];
    v[0] = even + far_even;
    v[1] = odd + far_odd;
    v[2] = even - far_even;
    v[3] = odd - far_odd;
}

static void fold(int half, const float *restrict image, float *restrict quarters) {
    for (int y = 0; y < half; y++) {
        const float *up = image + (half + y) * 2 * half + half;
        const float *down = image + (half - 1 - y) * 2 * half + half;
        for (int x = 0; x < half; x++) {
            float v[] = {up[x], up[-1 - x], down[x], down[-1 - x]};
            butterfly(v);
            VIC_UNROLL
            for (int q = 0; q < 4; q++)
                quarters[(q * half + y) * half + x] = v[q];
        }
    }
}

static void unfold(int half, const float *restrict quarters, float *restrict image) {
    for (int y = 0; y < half; y++) {
        float *up = image + (half + y) * 2 * half + half;
        float *down = image + (half - 1 - y) * 2 * half + half;
        for (int x = 0; x < half; x++) {
            float v[4];
            VIC_UNROLL
            for (int q = 0; q < 4; q++)
                v[q] = quarters[(q * half + y) * half + x];
            butterfly(v);
            up[x] = v[0];
            up[-1 - x] = v[1];
            down[x] = v[2];
            down[-1 - x] = v[3];
        }
    }
}

VIC_INLINE vic_floats sum_quarter(int half, const float *pixels, const float *along_x,
                                  const float *along_y, size_t stride) {
    vic_floats total = {0};
    for (int y = 0; y < half; y += ROWS) {
        vic_floats rows[ROWS] = {0};
        for (int x = 0; x < half; x++) {
            vic_floats fringe = vic_load(along_x + x * stride);
            VIC_UNROLL
            for (int i = 0; i < ROWS; i++)
                rows[i] += pixels[(y + i) * half + x] * fringe;
        }
        VIC_UNROLL
        for (int i = 0; i < ROWS; i++)
            total += rows[i] * vic_load(along_y + (y + i) * stride);
    }
    return total;
}

static void forward(const vic_fourier_sum *sum, const float *image, vic_complex *values,
                    float *work) {
    int half = sum->side / 2;
    float *parts = work + 4 * half * half;
    fold(half, image, work);
    memset(parts, 0, 2 * sum->padded * sizeof *parts);
    for (int q = 0; q < 4; q++)
        for (size_t k = 0; k < sum->padded; k += VIC_LANES) {
            float *part = parts + is_imaginary(q) * sum->padded + k;
            vic_floats term = sum_quarter(half, work + q * half * half, fringes(sum, 0, q) + k,
                                          fringes(sum, 1, q) + k, sum->padded);
            vic_store(part, vic_load(part) + sign_of(q) * term);
        }
    for (size_t k = 0; k < sum->count; k++)
        values[k] = vic_times((vic_complex){parts[k], parts[sum->padded + k]}, sum->shift[k]);
}

VIC_INLINE void spread_tile(const float *rows, const float *columns, size_t padded, float *pixels,
                            int half) {
    vic_floats tile[TILE_ROWS][TILE_COLUMNS] = {0};
    for (size_t k = 0; k < padded; k += VIC_LANES) {
        VIC_UNROLL
        for (int i = 0; i < TILE_ROWS * TILE_COLUMNS; i++)
            tile[i / TILE_COLUMNS][i % TILE_COLUMNS] +=
                vic_load(rows + i / TILE_COLUMNS * padded + k) *
                vic_load(columns + i % TILE_COLUMNS * padded + k);
    }
    VIC_UNROLL
    for (int i = 0; i < TILE_ROWS * TILE_COLUMNS; i++)
        pixels[i / TILE_COLUMNS * half + i % TILE_COLUMNS] =
            vic_sum_lanes(tile[i / TILE_COLUMNS][i % TILE_COLUMNS]);
}

static void adjoint(const vic_fourier_sum *sum, const vic_complex *values, float *image,
                    float *work) {
    int half = sum->side / 2;
    size_t padded = sum->padded;
    float *parts = work + 4 * half * half, *rows = parts + 2 * padded;
    memset(parts, 0, 2 * padded * sizeof *parts);
    for (size_t k = 0; k < sum->count; k++) {
        vic_complex value = vic_correlate(values[k], sum->shift[k]);
        parts[k] = value.re;
        parts[padded + k] = value.im;
    }
    for (int q = 0; q < 4; q++)
        for (int y = 0; y < half; y += TILE_ROWS) {
            const float *part = parts + is_imaginary(q) * padded;
            for (int i = 0; i < TILE_ROWS; i++)
                for (size_t k = 0; k < padded; k += VIC_LANES)
                    vic_store(rows + i * padded + k,
                              sign_of(q) * vic_load(part + k) *
                                  vic_load(fringes(sum, 1, q) + (y + i) * padded + k));
            for (int x = 0; x < half; x += TILE_COLUMNS)
                spread_tile(rows, fringes(sum, 0, q) + x * padded, padded,
                            work + (q * half + y) * half + x, half);
        }
    unfold(half, work, image);
}

const vic_fourier_sum_loops VIC_SIMD_NAME(vic_fourier_summer) = {forward, adjoint};
