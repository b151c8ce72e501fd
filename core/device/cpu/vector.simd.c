#include "base/simd_vector.h"
#include "device/cpu/kernels.h"
#include "device/formulas.h"

#define PRAGMA(text) _Pragma(#text)

/* These are long chains of dependent steps, which leave the processor idle unless several vectors
   go through together. A loop that also works on bytes is compiled so, four vectors at a time. */
#define IS_CHAIN(formula) \
    ((formula) == VIC_FORMULA_prox_entropy || (formula) == VIC_FORMULA_mcmc_normals)

/* The copy tells the compiler that no store changes the item. */
#define DEFINE_LOOP(name)                                                              \
    static vic_totals loop_##name(const vic_item *item, size_t begin, size_t end) {    \
        const vic_item copy = *item;                                                   \
        double sum = 0;                                                                \
        float size = 0;                                                                \
        uint8_t bytes = 0;                                                             \
        PRAGMA(omp simd reduction(+ : sum) reduction(max : size) reduction(| : bytes)) \
        for (size_t i = begin; i < end; i++) {                                         \
            tally(vic_formula_##name(&copy, i), &sum, &size);                          \
            bytes |= IS_CHAIN(VIC_FORMULA_##name) ? (uint8_t)i : 0;                    \
        }                                                                              \
        __asm__ volatile("" : : "r"(bytes));                                           \
        return (vic_totals){sum, size};                                                \
    }

VIC_INLINE void tally(vic_terms terms, double *sum, float *size) {
    *sum += terms.term;
    *size = terms.size > *size ? terms.size : *size;
}

VIC_FOR_EACH_FORMULA(DEFINE_LOOP)

VIC_INLINE void add_scaled(float *restrict sum, const float *restrict row, float tap, int count) {
#pragma omp simd
    for (int x = 0; x < count; x++)
        sum[x] += tap * row[x];
}

static void blur_row(const float *image, int nx, int ny, int y, const float *taps, int radius,
                     float *line, float *out) {
    float *middle = line + radius;
    for (int x = 0; x < nx; x++)
        middle[x] = out[x] = 0;
    for (int k = -radius; k <= radius; k++)
        add_scaled(middle, image + (size_t)VIC_CLAMP(y + k, 0, ny - 1) * nx, taps[radius + k], nx);
    for (int k = 0; k < radius; k++) {
        line[k] = middle[0];
        middle[nx + k] = middle[nx - 1];
    }
    for (int k = 0; k <= 2 * radius; k++)
        add_scaled(out, line + k, taps[k], nx);
}

#define LOOP_NAME(name) loop_##name,
const vic_vector_kernels VIC_SIMD_NAME(vic_vector_kernels) = {{VIC_FOR_EACH_FORMULA(LOOP_NAME)},
                                                              blur_row};
