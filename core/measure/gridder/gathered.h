/* A block of samples with their coordinates side by side, for the gridder's *.simd.c files. */
#ifndef VIC_MEASURE_GRIDDER_GATHERED_H
#define VIC_MEASURE_GRIDDER_GATHERED_H

#include "measure/gridder/place.h"
#include "measure/gridder/tiles.h"

enum {
    BLOCK = 128,
    ROOM = BLOCK + 16, /* vector loops may run on past the last sample */
    DOUBLES = VIC_LANES / 2,
};

typedef double doubles __attribute__((vector_size(8 * DOUBLES), aligned(8)));
typedef uint32_t words __attribute__((vector_size(4 * DOUBLES), aligned(4)));

typedef struct {
    _Alignas(64) double u[ROOM], v[ROOM], w[ROOM]; /* wavelengths, once mirrored */
    uint32_t sample[ROOM];
    uint32_t tag[ROOM]; /* 2 * segment + mirrored */
    int count;
} gathered;

VIC_INLINE void gather_run(gathered *in, const vic_tiles *tiles, vic_run run, bool with_w) {
    const vic_row *row = &tiles->visibilities->rows[run.row];
    const double *per_metre =
        tiles->per_metre + tiles->band_start[row->band] + (run.first - row->first);
    bool mirrored = vic_is_mirrored(row, with_w);
    double sign = 1 - 2 * mirrored;
    double u = sign * row->uvw[0], v = sign * row->uvw[1], w = with_w ? sign * row->uvw[2] : 0;
    static const uint32_t ramp[] = {0, 1, 2, 3, 4, 5, 6, 7};
    int start = in->count;
    for (int i = 0; i < run.count; i += DOUBLES) {
        doubles scale = *(const doubles *)(per_metre + i);
        *(doubles *)(in->u + start + i) = u * scale;
        *(doubles *)(in->v + start + i) = v * scale;
        *(doubles *)(in->w + start + i) = w * scale;
        *(words *)(in->sample + start + i) = *(const words *)ramp + (run.first + i);
        *(words *)(in->tag + start + i) = (words){0} + (2U * run.segment + mirrored);
    }
    in->count = start + run.count;
}

/* Gives the lanes past the last sample harmless contents; returns the count with them. */
VIC_INLINE int pad(gathered *in) {
    for (int i = in->count; i < in->count + VIC_LANES; i += DOUBLES) {
        *(doubles *)(in->u + i) = *(doubles *)(in->v + i) = *(doubles *)(in->w + i) = (doubles){0};
        *(words *)(in->tag + i) = (words){0};
    }
    return (in->count + VIC_LANES - 1) & -VIC_LANES;
}

#endif
