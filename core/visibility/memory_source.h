/* Sources over visibilities in memory, to image them or to write them to a file. They borrow what
   they are given, which must outlive them, and writers keep their signs as they are. */
#ifndef VIC_VISIBILITY_MEMORY_SOURCE_H
#define VIC_VISIBILITY_MEMORY_SOURCE_H

#include "visibility/visibilities.h"

/* Rows of one field and one band, with the units and signs of source.h. */
typedef struct {
    const char *name, *telescope; /* may be NULL */
    vic_field field;
    vic_band band; /* a NULL `width` is taken from the spacing, and an empty frame is TOPOCENT */
    size_t station_count;
    const vic_station *stations; /* may be NULL */
    size_t row_count;
    const double *uvw;                  /* [row][3], metres */
    const double *time;                 /* may be NULL */
    const int32_t *antenna1, *antenna2; /* from 0; if NULL, they are made up */
    const vic_complex *value;           /* [row][channel][correlation] */
    const float *weight;                /* the same shape; NULL for ones */
} vic_visibility_arrays;

/* The structure itself is copied. */
vic_status vic_source_of_arrays(const vic_visibility_arrays *arrays, vic_source **source,
                                vic_error *error);

/* The bands that came from file number `file`, or all of them if that is negative, with RR and LL
   both equal to the value. Rows of one time and baseline come together, as the IFs of UVFITS need:
   a band that lacks one has it flagged. `visibilities` must list its stations and origins. */
vic_status vic_source_of_visibilities(const vic_visibilities *visibilities, int file,
                                      vic_source **source, vic_error *error);

#endif
