/* Where a fitted source lies. Gains can take up any shift, so a fit leaves that open. */
#ifndef VIC_SELFCAL_PLACING_H
#define VIC_SELFCAL_PLACING_H

#include "selfcal/compact.h"

/* Sets the solution's centres: so that the gains turn least if the phases are roughly
   calibrated, and otherwise on the source. Fills `model` with a value in Jy for each average. */
vic_status vic_place_source(const vic_scans *scans, bool has_phases, vic_compact_solution *solution,
                            vic_complex *model, vic_error *error);

#endif
