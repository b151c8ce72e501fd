/* From the fit of a compact source to the deconvolver's images of it. */
#ifndef VIC_SELFCAL_COMPACT_IMAGE_H
#define VIC_SELFCAL_COMPACT_IMAGE_H

#include "selfcal/attempt.h"
#include "selfcal/compact.h"

/* Fills what is 0 in `wanted`, so that the image holds the source and shows what the fit resolves.
 */
vic_geometry vic_compact_geometry(const vic_compact_solution *solution, vic_geometry wanted);

/* Images the calibrated averages, under the `pulse` of pulse.h that suits them. */
vic_status vic_image_compact(const vic_compact_solution *solution,
                             const vic_imager_settings *settings, const vic_progress *progress,
                             vic_attempt *attempt, double *pulse, vic_error *error);

/* Adds the map "starts" of selfcal.h. */
vic_status vic_add_starts_map(const vic_compact_solution *solution, vic_images *images,
                              vic_error *error);

#endif
