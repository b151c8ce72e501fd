/* The power pattern of a dish: how much of the sky's brightness it passes, 1 on its axis. */
#ifndef VIC_MEASURE_PRIMARY_BEAM_H
#define VIC_MEASURE_PRIMARY_BEAM_H

#include "base/geometry.h"
#include "visibility/dataset.h"

/* The axis is pixel (nx / 2, ny / 2). The pattern narrows in proportion to frequency, and is 0
   beyond the image. */
typedef struct {
    const float *pixels; /* NULL for the Airy pattern of each pointing's dishes */
    vic_geometry geometry;
    double frequency; /* Hz */
    enum {
        VIC_TRUE_AIRY,
        VIC_TCLEAN_AIRY,        /* about 1% higher off the axis */
        VIC_TCLEAN_MOSAIC_AIRY, /* and any ALMA dish that is not of 12 m counts as one of 7 m */
    } airy;
} vic_beam_pattern;

/* Refuses a pointing whose pattern cannot be known. */
vic_status vic_check_primary_beam(const vic_beam_pattern *pattern,
                                  const vic_dataset_pointing *pointing, vic_error *error);

/* Whether the dish is taken for one of another size, to match tclean. */
bool vic_mistakes_dish(const vic_beam_pattern *pattern, const vic_dataset_pointing *pointing);

/* The angle beyond which the pattern counts as 0: the second null of an Airy pattern. */
double vic_primary_beam_reach(const vic_beam_pattern *pattern, const vic_dataset_pointing *pointing,
                              double frequency);

/* Fills `out`, which lies on `geometry`, whose centre is the origin of the pointing's l and m. */
void vic_draw_primary_beam(const vic_beam_pattern *pattern, const vic_dataset_pointing *pointing,
                           double frequency, vic_geometry geometry, float *out);

#endif
