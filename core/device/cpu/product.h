/* The matrix product under every filter, for *.simd.c files. Its operands are already in cache and
   in the order of use, which a BLAS call would have to arrange again for each of many small
   products. */
#ifndef VIC_DEVICE_CPU_PRODUCT_H
#define VIC_DEVICE_CPU_PRODUCT_H

#include "base/simd_vector.h"
#include "device/cpu/kernels.h"

enum {
    PANEL_WIDTH = 2 * VIC_LANES,
    ROW_MULTIPLE = 4,
    /* Rows whose sums fit in the vector registers, of which there are 32 or 16. */
#if defined(VIC_SIMD_AVX512) || defined(__aarch64__)
    MOST_ROWS = 12,
#else
    MOST_ROWS = 6,
#endif
    /* The left operand is stored as [depth / VIC_LANES][VIC_BLOCK_ROWS][VIC_LANES]. */
    SLAB_FLOATS = VIC_BLOCK_ROWS * VIC_LANES,
};

/* `upcoming` is fetched into cache on the way, `pace` floats for each term. */
VIC_INLINE void multiply_rows(int rows, const float *left, const float *panel, int depth,
                              float *out, const float *upcoming, int pace) {
    vic_floats low[MOST_ROWS], high[MOST_ROWS];
    VIC_UNROLL
    for (int row = 0; row < rows; row++)
        low[row] = high[row] = (vic_floats){0};
    for (int slab = 0; slab < depth / VIC_LANES; slab++, left += SLAB_FLOATS) {
#pragma GCC unroll 2
        for (int k = 0; k < VIC_LANES; k++, panel += PANEL_WIDTH, upcoming += pace) {
            vic_floats panel_low = vic_load(panel), panel_high = vic_load(panel + VIC_LANES);
            __builtin_prefetch(upcoming);
            VIC_UNROLL
            for (int row = 0; row < rows; row++) {
                low[row] += left[row * VIC_LANES + k] * panel_low;
                high[row] += left[row * VIC_LANES + k] * panel_high;
            }
        }
    }
    VIC_UNROLL
    for (int row = 0; row < rows; row++) {
        vic_store(out + row * PANEL_WIDTH, low[row]);
        vic_store(out + row * PANEL_WIDTH + VIC_LANES, high[row]);
    }
}

/* out[rows][PANEL_WIDTH] = left x panel[depth][PANEL_WIDTH], for a multiple of ROW_MULTIPLE rows.
   Meanwhile it fetches the panel that follows in memory. */
static inline void multiply(int rows, const float *left, const float *panel, int depth,
                            float *out) {
    const float *upcoming = panel + depth * PANEL_WIDTH;
    int pace = PANEL_WIDTH / VIC_CEIL_DIV(rows, MOST_ROWS);
    for (int row = 0; row < rows; upcoming += depth * pace) {
        const float *from = left + row * VIC_LANES;
        float *to = out + row * PANEL_WIDTH;
        int remaining = rows - row;
        if (remaining >= MOST_ROWS && remaining != 8 && remaining != 16) {
            multiply_rows(MOST_ROWS, from, panel, depth, to, upcoming, pace);
            row += MOST_ROWS;
        } else if (MOST_ROWS >= 8 && remaining >= 8) {
            multiply_rows(VIC_MIN(8, MOST_ROWS), from, panel, depth, to, upcoming, pace);
            row += 8;
        } else {
            multiply_rows(ROW_MULTIPLE, from, panel, depth, to, upcoming, pace);
            row += ROW_MULTIPLE;
        }
    }
}

#endif
