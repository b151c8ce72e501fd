/* Puts a dataset together from its parts. */
#ifndef VIC_VISIBILITY_ASSEMBLY_H
#define VIC_VISIBILITY_ASSEMBLY_H

#include "visibility/packer.h"
#include "visibility/pointings.h"
#include "visibility/roster.h"
#include "visibility/shelf.h"

/* An empty dataset, and the sink for its parts. These come to at most `bytes`, and are streamed if
   that is more than `memory`, unless that is 0. */
vic_status vic_dataset_begin(const vic_provenance *provenance, double bytes, size_t memory,
                             vic_dataset **dataset, vic_part_sink *sink, vic_error *error);

/* Adds up over the ranks, which all call it; keeps the pointings that have data; and sets the
   provenance's time, and with `sets_band` its frequency and bandwidth, unless the dataset is empty.
   `*has_idle_rank` says that some rank has no part although others do. */
vic_status vic_dataset_finish(vic_dataset *dataset, const vic_pointings *pointings,
                              const vic_roster *roster, vic_ranks ranks, bool sets_band,
                              bool *has_idle_rank, vic_error *error);

/* Adds the part to the dataset's counts, weight and range of frequencies. */
void vic_count_part(vic_dataset *dataset, const vic_visibilities *part);

#endif
