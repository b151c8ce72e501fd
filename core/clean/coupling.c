#include "clean/coupling.h"

#include <stdlib.h>

#include "clean/sidelobes.h"

/* A patch must hold the bowl around a large component: cut short, it shows flux at spacings that
   were never measured. */
#define REACH_IN_SIZES 6
/* Outside the smallest patch. Larger patches cost more, so they must cut off more to be worth it.
 */
#define NEGLIGIBLE_SIDELOBE 0.03

enum {
    LEAST_REACH = 128,
    MOST_REACH = 2048,
    MOST_MULTISCALE_REACH = 512, /* as it has many patches */
    REACH_IN_BEAMS = 20,
    MARGIN = VIC_STRIP - 1, /* of zeros, for strips that lie partly outside */
    /* An overlap is as smooth as its larger scale, so it is tabulated no more than this many levels
       finer than that scale's lattice, and read at the nearest lag. */
    MOST_REFINEMENT = 2,
    INTERPOLATION_MARGIN = 3,
};

/* Row j lies at a lag of j - reach on lattice `level`. For a target on a finer lattice, the rows
   are interpolated to it. A coarser target meets only every n-th value of a row, so the row is
   stored as n interleaves, each one contiguous. */
typedef struct {
    float *values;
    int level, reach;
    int width;      /* of a row or an interleave, with its margins */
    ptrdiff_t size; /* of one PSF's values; the next PSF's follow */
} patch;

struct vic_couplings {
    int levels[VIC_MAX_SCALES];
    patch patches[VIC_MAX_SCALES][VIC_MAX_SCALES]; /* [source][target] */
};

static vic_status tabulate_overlap(const vic_scales *scales, const vic_scale *smaller,
                                   const vic_scale *larger, int psf, int level, int reach,
                                   vic_plane *out, vic_error *error) {
    int steps = larger->level - level, radii[MOST_REFINEMENT + 1] = {reach};
    for (int i = 1; i <= steps; i++)
        radii[i] = radii[i - 1] / 2 + INTERPOLATION_MARGIN;
    VIC_TRY(vic_plane_allocate(out, vic_square(radii[steps]), error));
    VIC_TRY(vic_scales_overlap(scales, smaller, larger, psf, out, error));
    while (steps-- > 0) {
        VIC_AUTO_PLANE coarser = *out;
        VIC_TRY(vic_plane_allocate(out, vic_square(radii[steps]), error));
        VIC_TRY(vic_plane_interpolate(&coarser, out, error));
    }
    return VIC_OK;
}

static void stretch_row(const float *row, int count, int ratio, float *out) {
    for (int phase = 0; phase < ratio; phase++) {
        float fraction = (float)phase / ratio;
        for (int i = 0; i < count - 1; i++)
            out[i * ratio + phase] = row[i] + fraction * (row[i + 1] - row[i]);
    }
    out[(count - 1) * ratio] = row[count - 1];
}

static void interleave_row(const float *row, int count, int ratio, float *out, int width) {
    for (int phase = 0; phase < ratio; phase++)
        for (int i = phase, j = phase * width; i < count; i += ratio)
            out[j++] = row[i];
}

static vic_status allocate_patch(int level, int reach, int target_level, int psf_count, patch *p,
                                 vic_error *error) {
    int finer = VIC_MAX(level - target_level, 0), coarser = VIC_MAX(target_level - level, 0);
    int width = (2 * reach << finer >> coarser) + 1 + 2 * MARGIN;
    *p = (patch){NULL, level, reach, width, (2 * reach + 1) * ((ptrdiff_t)width << coarser)};
    p->values = VIC_NEW_ZEROED(float, p->size * psf_count);
    return p->values ? VIC_OK : VIC_OUT_OF_MEMORY(error);
}

static void store_patch(const vic_plane *overlap, int target_level, int psf, const patch *p) {
    int finer = VIC_MAX(p->level - target_level, 0), coarser = VIC_MAX(target_level - p->level, 0);
    ptrdiff_t stride = (ptrdiff_t)p->width << coarser;
    for (int j = 0; j < overlap->ny; j++) {
        const float *row = vic_plane_at(overlap, -p->reach, j - p->reach);
        float *out = p->values + psf * p->size + j * stride + MARGIN;
        if (finer)
            stretch_row(row, overlap->nx, 1 << finer, out);
        else
            interleave_row(row, overlap->nx, 1 << coarser, out, p->width);
    }
}

static vic_status couple_pair(const vic_scales *scales, int small, int large, int least_reach,
                              vic_couplings *couplings, vic_error *error) {
    const vic_scale *smaller = &scales->scales[small], *larger = &scales->scales[large];
    const vic_plane *image = &scales->residuals[0].levels[0];
    int level = VIC_MAX(smaller->level, larger->level - MOST_REFINEMENT);
    int pixels = VIC_MAX(least_reach, (int)(REACH_IN_SIZES * larger->size));
    int reach = (VIC_MIN(pixels, VIC_MAX(image->nx, image->ny)) >> level) + 1;
    int psf_count = 2 * scales->term_count - 1;
    patch *down = &couplings->patches[large][small], *up = &couplings->patches[small][large];
    VIC_TRY(allocate_patch(level, reach, smaller->level, psf_count, down, error));
    if (up != down)
        VIC_TRY(allocate_patch(level, reach, larger->level, psf_count, up, error));
    for (int psf = 0; psf < psf_count; psf++) {
        VIC_AUTO_PLANE overlap = {0};
        VIC_TRY(tabulate_overlap(scales, smaller, larger, psf, level, reach, &overlap, error));
        store_patch(&overlap, smaller->level, psf, down);
        if (up != down)
            store_patch(&overlap, larger->level, psf, up);
    }
    return VIC_OK;
}

/* In pixels, for the small scales. */
static int choose_reach(const vic_problem *problem, const vic_scales *scales) {
    int reach = LEAST_REACH, most = scales->count > 1 ? MOST_MULTISCALE_REACH : MOST_REACH;
    while (reach < most &&
           (reach < REACH_IN_BEAMS * vic_beam_pixels(problem) ||
            vic_exterior_sidelobe(problem, reach) > NEGLIGIBLE_SIDELOBE * reach / LEAST_REACH))
        reach *= 2;
    return reach;
}

vic_status vic_couplings_create(const vic_problem *problem, const vic_scales *scales,
                                vic_couplings **result, vic_error *error) {
    VIC_AUTO_PTR(vic_couplings) couplings = VIC_NEW_ZEROED(vic_couplings, 1);
    if (!couplings)
        return VIC_OUT_OF_MEMORY(error);
    int reach = choose_reach(problem, scales);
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

/* The nearest coordinate on lattice `to`. Ties go to the even one, so as not to shift anything. */
static int move_to_lattice(int coordinate, int from, int to) {
    if (from >= to)
        return coordinate << (from - to);
    int shift = to - from;
    return (coordinate + (1 << (shift - 1)) - 1 + (coordinate >> shift & 1)) >> shift;
}

void vic_couple(const vic_couplings *couplings, int source, int x, int y, int target,
                vic_overlay *overlay) {
    const patch *p = &couplings->patches[source][target];
    int left = move_to_lattice(x, couplings->levels[source], p->level) - p->reach;
    int top = move_to_lattice(y, couplings->levels[source], p->level) - p->reach;
    int shift = couplings->levels[target] - p->level, ratio = 1 << abs(shift);
    overlay->width = p->width - MARGIN;
    overlay->term_stride = p->size;
    if (shift <= 0) {
        overlay->values = p->values;
        overlay->stride = p->width;
        overlay->row_shift = -shift;
        overlay->left = left * ratio - MARGIN;
        overlay->top = top * ratio - ratio / 2;
        overlay->height = (2 * p->reach + 1) * ratio;
        return;
    }
    /* The patch's first row and column that meet the target's lattice. */
    int row = -top & (ratio - 1), column = -left & (ratio - 1);
    overlay->values = p->values + (ptrdiff_t)(row * ratio + column) * p->width;
    overlay->stride = (ptrdiff_t)ratio * ratio * p->width;
    overlay->row_shift = 0;
    overlay->left = (left + column) / ratio - MARGIN;
    overlay->top = (top + row) / ratio;
    overlay->height = (2 * p->reach - row) / ratio + 1;
}
