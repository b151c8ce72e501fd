/* One gridder's share of the measurement equation. Outside a mosaic, that is a whole part of a
   dataset on the whole image. In one, it is the part's channels that have about the same primary
   beam, on the window of the image which that beam covers. */
#ifndef VIC_IMAGER_FACET_H
#define VIC_IMAGER_FACET_H

#include "imager/optics.h"
#include "measure/gridder/gridder.h"
#include "measure/terms.h"

typedef struct {
    vic_geometry geometry;
    int x, y; /* of its first pixel in the image */
} vic_window;

typedef struct {
    const vic_visibilities *data; /* phased to the window's centre */
    vic_window window;

    /* These are NULL outside a mosaic. */
    vic_visibilities *cut;                      /* what `data` points to */
    uint32_t *origin;                           /* each sample's index in the part */
    float *pattern;                             /* the primary beam, on the window */
    double shift[3];                            /* l, m and n - 1 of the window's centre */
    double lowest_frequency, highest_frequency; /* Hz */
    double w_phase; /* rms, radians, where the primary beam is at a half */

    vic_gridder *gridder; /* made on first use */
} vic_facet;

typedef struct {
    size_t count;
    vic_facet items[];
} vic_facets;

/* `part` must outlive them. */
vic_status vic_facets_create(const vic_optics *optics, const vic_visibilities *part,
                             const vic_dataset_pointing *pointing, vic_facets **facets,
                             vic_error *error);
void vic_facets_free(vic_facets *facets);
VIC_DEFINE_AUTO(vic_facets)

/* `out` = the window of `image` times the facet's pattern, and times `gain` unless that is NULL. */
void vic_facet_take(const vic_facet *facet, vic_geometry whole, const float *image,
                    const float *gain, float *out);

/* Adds `in` times `factor` and the facet's pattern to the window of `image`. */
void vic_facet_give(const vic_facet *facet, vic_geometry whole, const float *in, float factor,
                    float *image);

/* The visibilities of a sky of `terms` planes, each times `gain` unless that is NULL. */
vic_status vic_facet_predict(vic_facet *facet, const vic_optics *optics, const float *sky,
                             int terms, const float *gain, vic_complex *values, vic_error *error);

/* The adjoint, of `values` times `weights`, without a gain. It overwrites `images` unless it
   `adds`, which it must in a mosaic. */
vic_status vic_facet_invert(vic_facet *facet, const vic_optics *optics, const float *weights,
                            const vic_complex *values, int terms, bool adds, float *images,
                            vic_error *error);

/* Values of t. */
typedef struct {
    int count;
    double t[2 * VIC_MAX_TERMS - 1];
} vic_nodes;

/* Overwrites `count` planes on the doubled window. Plane k has the weights times t^k, or if there
   are `nodes`, times the Lagrange polynomial of node k. A PSF has no w-term, so that it serves the
   whole field alike. */
vic_status vic_facet_psfs(const vic_facet *facet, const vic_optics *optics, const float *weights,
                          int count, const vic_nodes *nodes, float *psfs, vic_error *error);

#endif
