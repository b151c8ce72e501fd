/* Imaging weights, by tclean's formulas. */
#ifndef VIC_MEASURE_WEIGHTS_H
#define VIC_MEASURE_WEIGHTS_H

#include "measure/beam.h"
#include "visibility/dataset.h"

typedef enum {
    VIC_NATURAL,
    VIC_UNIFORM,
    VIC_BRIGGS,
    VIC_BRIGGS_BANDWIDTH_TAPER, /* gives a cube's planes about the beam of its whole band */
    VIC_SUPERUNIFORM,
    VIC_RADIAL,
} vic_weighting_scheme;

typedef struct {
    vic_weighting_scheme scheme;
    double robust;               /* Briggs only: from -2 to 2 */
    int box;                     /* the density counts this many cells to each side, too */
    double fractional_bandwidth; /* of the whole cube, for the bandwidth taper */
    bool centres_cells;          /* on the uv plane's origin, and not with a corner there */
    bool per_pointing;           /* each pointing is weighted as if it were alone */
    vic_beam taper; /* the Gaussian on the sky whose transform tapers the weights; 0 for none */
} vic_weighting;

static inline bool vic_is_plain_natural(vic_weighting weighting) {
    return weighting.scheme == VIC_NATURAL && weighting.taper.major == 0;
}

static inline double vic_fractional_bandwidth(double lowest, double highest) {
    return 2 * (highest - lowest) / (highest + lowest);
}

/* Knows the density of some data in the uv plane, and so how to weigh them or any of their
   channels. Threads may share it. */
typedef struct vic_weighter vic_weighter;

/* A sample beyond the Nyquist limit of `geometry` counts in the uv cell on which it aliases. All
   the ranks that share `data` call this. */
vic_status vic_weighter_create(const vic_dataset *data, vic_geometry geometry,
                               vic_weighting weighting, vic_weighter **weighter, vic_error *error);
void vic_weighter_free(vic_weighter *weighter);
VIC_DEFINE_AUTO(vic_weighter)

typedef struct {
    double untapered, tapered;
} vic_weight_sums;

/* Fills `weight`, an element for each sample of a part that `pointing` saw. */
vic_weight_sums vic_weigh(const vic_weighter *weighter, const vic_visibilities *part,
                          const vic_dataset_pointing *pointing, float *weight);

/* Refuses a taper that leaves nothing, given the sums over all parts. */
vic_status vic_check_taper(const vic_weighter *weighter, vic_weight_sums sums, vic_error *error);

#endif
