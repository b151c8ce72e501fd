/* Stokes I of a selection, whole and in memory. */
#ifndef VIC_VISIBILITY_LOAD_H
#define VIC_VISIBILITY_LOAD_H

#include "base/progress.h"
#include "visibility/request.h"
#include "visibility/visibilities.h"

/* Drains the sources, which stay the caller's, into one set with at least one usable sample.
   Refuses more samples than one set can index. `selection` may be NULL. */
vic_status vic_load_visibilities(vic_source *const *sources, size_t source_count,
                                 const vic_selection *selection, const vic_progress *progress,
                                 vic_visibilities **visibilities, vic_error *error);

#endif
