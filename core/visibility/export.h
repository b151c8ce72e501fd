/* What the writers of both formats do alike. */
#ifndef VIC_VISIBILITY_EXPORT_H
#define VIC_VISIBILITY_EXPORT_H

#include "visibility/source.h"

/* Reads the next chunk of a source whose uvw is antenna2 minus antenna1, and turns it into the
   antenna1 minus antenna2 that AIPS and CASA write, which leaves its image as it is. Flagged
   samples get weight 0. Neither is done to a source that keeps its signs. Refuses an antenna that
   is not among the stations. */
vic_status vic_read_for_export(vic_source *source, vic_chunk *chunk, vic_error *error);

/* The two receptors that a band's correlations come from: "RL" or "XY". */
const char *vic_receptors(const vic_band *band);

#endif
