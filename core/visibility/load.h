/* Selection and conversion to Stokes I, for every format. */
#ifndef VIC_VISIBILITY_LOAD_H
#define VIC_VISIBILITY_LOAD_H

#include "base/progress.h"
#include "visibility/request.h"
#include "visibility/visibilities.h"

/* The most samples (rows times channels, flagged or not) that a selection may have. */
#define VIC_MAX_SAMPLES 2000000000

/* Drains the sources, which stay the caller's, into one set with at least one usable sample.
   `selection` may be NULL. */
vic_status vic_load_visibilities(vic_source *const *sources, size_t source_count,
                                 const vic_selection *selection, const vic_progress *progress,
                                 vic_visibilities **visibilities, vic_error *error);

#endif
