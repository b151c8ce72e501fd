#include "clean/coupling.h"

#include <stdlib.h>
#include <string.h>

#include "clean/tune.h"

#define REACH_IN_SIZES TUNE("RS", 1.5)
enum {
    MARGIN = VIC_STRIP - 1, /* of zeros, for strips that lie partly outside */
    LONGEST_REACH = 512,
    INTERPOLATION_MARGIN = 3,
};

/* Row `j` is at a lag of j - reach on the finer lattice. A coarser target meets only every
   2^shift-th value of it, so the row is stored as 2^shift interleaves, each one contiguous. */
typedef struct {
    float *values;
    int reach, shift;
    int width; /* of an interleave, with its margins */
} patch;

struct vic_couplings {
    int levels[VIC_MAX_SCALES];
    patch patches[VIC_MAX_SCALES][VIC_MAX_SCALES]; /* [source][target] */
};

/* The overlap of two scales on the finer of their lattices. */
static vic_status fine_overlap(const vic_scales *scales, const vic_scale *smaller,
                               const vic_scale *larger, int reach, vic_plane *out,
                               vic_error *error) {
    int steps = larger->level - smaller->level, radii[VIC_MAX_LEVELS] = {reach};
    for (int i = 1; i <= steps; i++)
        radii[i] = radii[i - 1] / 2 + INTERPOLATION_MARGIN;
    VIC_TRY(vic_plane_allocate(out, vic_square(radii[steps]), error));
    VIC_TRY(vic_scales_overlap(scales, smaller, larger, out, error));
    while (steps-- > 0) {
        VIC_AUTO_PLANE coarser = *out;
        VIC_TRY(vic_plane_allocate(out, vic_square(radii[steps]), error));
        VIC_TRY(vic_plane_interpolate(&coarser, out, error));
    }
    return VIC_OK;
}

static vic_status store_patch(const vic_plane *overlap, int shift, patch *p, vic_error *error) {
    int reach = overlap->nx / 2, ratio = 1 << shift;
    *p = (patch){NULL, reach, shift, (2 * reach >> shift) + 1 + 2 * MARGIN};
    p->values = VIC_NEW_ZEROED(float, (size_t)overlap->ny *ratio * p->width);
    if (!p->values)
        return VIC_OUT_OF_MEMORY(error);
    for (int j = 0; j < overlap->ny; j++)
        for (int phase = 0; phase < ratio; phase++) {
            float *to = p->values + ((size_t)j * ratio + phase) * p->width + MARGIN;
            for (int i = phase; i < overlap->nx; i += ratio)
                *to++ = overlap->values[j * overlap->nx + i];
        }
    return VIC_OK;
}

static vic_status couple_pair(const vic_scales *scales, int small, int large, int reach,
                              vic_couplings *couplings, vic_error *error) {
    const vic_scale *smaller = &scales->scales[small], *larger = &scales->scales[large];
    int spanning = (int)(REACH_IN_SIZES * ldexp(larger->size, -smaller->level));
    reach = VIC_MAX(reach, VIC_MIN(spanning, LONGEST_REACH));
    reach = VIC_MIN(reach, VIC_MAX(smaller->view.nx, smaller->view.ny));
    VIC_AUTO_PLANE overlap = {0};
    VIC_TRY(fine_overlap(scales, smaller, larger, reach, &overlap, error));
    VIC_TRY(store_patch(&overlap, 0, &couplings->patches[large][small], error));
    if (small == large)
        return VIC_OK;
    return store_patch(&overlap, larger->level - smaller->level, &couplings->patches[small][large],
                       error);
}

vic_status vic_couplings_create(const vic_scales *scales, int reach, vic_couplings **result,
                                vic_error *error) {
    VIC_AUTO_PTR(vic_couplings) couplings = VIC_NEW_ZEROED(vic_couplings, 1);
    if (!couplings)
        return VIC_OUT_OF_MEMORY(error);
    for (int large = 0; large < scales->count; large++) {
        couplings->levels[large] = scales->scales[large].level;
        for (int small = 0; small <= large; small++)
            VIC_TRY(couple_pair(scales, small, large, reach, couplings, error));
    }
    *result = vic_steal(&couplings);
    return VIC_OK;
}

void vic_couplings_free(vic_couplings *couplings) {
    for (int source = 0; couplings && source < VIC_MAX_SCALES; source++)
        for (int target = 0; target < VIC_MAX_SCALES; target++)
            free(couplings->patches[source][target].values);
    free(couplings);
}

vic_overlay vic_couple(const vic_couplings *couplings, int source, int x, int y, float flux,
                       int target) {
    const patch *p = &couplings->patches[source][target];
    int ratio = 1 << p->shift;
    int refinement = VIC_MAX(couplings->levels[source] - couplings->levels[target], 0);
    /* The patch's corner on the finer lattice, and the first target point from there on. */
    int corner_x = (x << refinement) - p->reach, corner_y = (y << refinement) - p->reach;
    int left = (corner_x + ratio - 1) >> p->shift, top = (corner_y + ratio - 1) >> p->shift;
    int phase = left * ratio - corner_x, row = top * ratio - corner_y;
    return (vic_overlay){.values = p->values + ((ptrdiff_t)row * ratio + phase) * p->width,
                         .stride = (ptrdiff_t)ratio * ratio * p->width,
                         .left = left - MARGIN,
                         .top = top,
                         .width = p->width - MARGIN,
                         .height = ((2 * p->reach - row) >> p->shift) + 1,
                         .amount = flux};
}
