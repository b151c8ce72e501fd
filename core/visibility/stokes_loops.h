/* The loop of vic_make_stokes_i, for each instruction set. */
#ifndef VIC_VISIBILITY_STOKES_LOOPS_H
#define VIC_VISIBILITY_STOKES_LOOPS_H

#include "base/simd.h"
#include "visibility/stokes.h"

typedef struct {
    void (*combine)(const vic_chunk *chunk, vic_hands hands, size_t count, vic_stokes_i *stokes);
} vic_stokes_loop_table;

VIC_SIMD_DECLARE(vic_stokes_loop_table, vic_stokes_loops);

#endif
