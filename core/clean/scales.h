/* The kinds of component that CLEAN may use, and the residual as each of them sees it. Hogbom's and
   Clark's algorithms have one kind, the point. A larger scale is smooth, so its components lie on a
   coarser lattice (plane.h), where all the work on it is done. */
#ifndef VIC_CLEAN_SCALES_H
#define VIC_CLEAN_SCALES_H

#include "base/numbers.h"
#include "clean/clean.h"
#include "clean/loops.h"
#include "clean/plane.h"

enum {
    VIC_MAX_LEVELS = 16
};

/* Copies of one plane on ever coarser lattices. The first is borrowed. */
typedef struct {
    vic_plane levels[VIC_MAX_LEVELS];
} vic_pyramid;

/* Makes the first `count` levels from `base`, reusing those that it has. */
vic_status vic_pyramid_build(vic_pyramid *pyramid, vic_plane base, int count, vic_error *error);
void vic_pyramid_release(vic_pyramid *pyramid);

typedef struct {
    double size; /* pixels, as tclean counts them; 0 for the point */
    int level;
    vic_plane shape;  /* on the pixels, with a sum of 1 */
    vic_plane kernel; /* the same on the lattice */
    /* What 1 Jy of this scale adds to the view at its centre. Taking a component lowers chi-squared
       by view^2 / response, so `view * weight` compares scales, in Jy/beam of a point source. */
    float response, weight;
    vic_term_basis basis;
    /* The residual's terms convolved by the shape; the point's are the residual's own. */
    vic_plane terms[VIC_MAX_TERMS];
    vic_plane view;        /* the only term, or the strength of several */
    uint8_t *states;       /* VIC_FORBIDDEN and so on, for each point of the view */
    uint8_t *observed;     /* likewise, nonzero where the data reach; NULL for everywhere */
    vic_extremes extremes; /* of the view */
} vic_scale;

typedef struct {
    vic_scale scales[VIC_MAX_SCALES]; /* by rising size */
    int count, term_count;
    vic_pyramid psfs[VIC_MAX_PSF_TERMS], residuals[VIC_MAX_TERMS];
    const vic_clean_loops *loops;
} vic_scales;

/* Leaves out, with a note, a requested scale that the image or the data cannot hold. */
vic_status vic_scales_create(const vic_problem *problem, const vic_clean_settings *settings,
                             vic_scales **result, vic_error *error);
void vic_scales_free(vic_scales *scales);
VIC_DEFINE_AUTO(vic_scales)

/* Opens the positions that the problem's mask now allows. vic_scales_look must follow. */
vic_status vic_scales_allow(vic_scales *scales, const vic_problem *problem, vic_error *error);

/* Brings the views and their extremes up to date with the problem's residual. */
vic_status vic_scales_look(vic_scales *scales, vic_error *error);

/* Records that a point of the scale's lattice has taken a component. */
static inline void vic_scale_mark(vic_scale *scale, int x, int y) {
    uint8_t *state = &scale->states[(size_t)y * scale->view.nx + x];
    *state = VIC_MAX(*state, VIC_ON_TRIAL);
}

/* Moves every position in state `from` to state `to`. */
void vic_scales_settle(vic_scales *scales, uint8_t from, uint8_t to);

/* One of the PSFs convolved by two shapes, on the coarser of their lattices, over all of `out`. */
vic_status vic_scales_overlap(const vic_scales *scales, const vic_scale *smaller,
                              const vic_scale *larger, int psf, const vic_plane *out,
                              vic_error *error);

static inline float vic_scale_peak(const vic_scale *scale) {
    return fmaxf(scale->extremes.highest, -scale->extremes.lowest);
}

/* The beam's mean full width at half maximum, in pixels. */
double vic_beam_pixels(const vic_problem *problem);

#endif
