/* The loops over samples, for each instruction set. */
#ifndef VIC_VISIBILITY_STOKES_LOOPS_H
#define VIC_VISIBILITY_STOKES_LOOPS_H

#include "base/simd.h"
#include "visibility/stokes.h"

typedef struct {
    void (*combine)(const vic_chunk *chunk, vic_hands hands, size_t count, vic_stokes *stokes);
    void (*pool)(vic_hands parallel, bool is_pseudo, size_t count, float *weights);
    /* Multiplies the channels of one row by exp(2 pi i metres / wavelength). */
    void (*delay)(double metres, const double *per_metre, size_t count, vic_complex *values);
} vic_stokes_loop_table;

VIC_SIMD_DECLARE(vic_stokes_loop_table, vic_stokes_loops);

#endif
