/* The visibilities of one image plane, in parts. Each part is of one pointing and small enough to
   hold; all are phased to the image's centre, with uvw in its frame. */
#ifndef VIC_VISIBILITY_DATASET_H
#define VIC_VISIBILITY_DATASET_H

#include "base/ranks.h"
#include "visibility/visibilities.h"

/* Where dishes of one size pointed. */
typedef struct {
    double l, m;          /* direction cosines from the image's centre, east and north */
    double dish_diameter; /* metres; 0 if unknown */
    char telescope[VIC_NAME_SIZE];
} vic_dataset_pointing;

typedef struct {
    size_t pointing;     /* index into the dataset's */
    size_t sample_count; /* at least one of them is usable */
} vic_part;

/* Totals and pointings cover all ranks; the parts are this rank's, which has at least one unless
   the plane is empty. */
typedef struct {
    vic_provenance provenance;                  /* its field is the image's centre */
    double lowest_frequency, highest_frequency; /* of the channels' centres, Hz */
    size_t row_count, sample_count, usable_count;
    double weight_sum;
    size_t pointing_count, part_count;
    vic_dataset_pointing *pointings;
    vic_part *parts;
    vic_ranks ranks;  /* that share the plane's visibilities */
    bool is_streamed; /* only one part is in memory at a time */
    const vic_visibilities
        *whole; /* this rank's only part, if it has one and holds it; else NULL */
    struct vic_shelf *shelf;
} vic_dataset;

/* One part and one pointing, on `visibilities`, which must outlive it. */
vic_status vic_dataset_of(const vic_visibilities *visibilities, vic_dataset **dataset,
                          vic_error *error);
void vic_dataset_free(vic_dataset *dataset);
VIC_DEFINE_AUTO(vic_dataset)

/* The part lasts as long as the dataset; if that is streamed, until the next call. */
vic_status vic_dataset_part(const vic_dataset *dataset, size_t index, const vic_visibilities **part,
                            vic_error *error);

#endif
