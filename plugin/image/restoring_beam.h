/* --restoringbeam: one beam for all the planes, in place of each one's own. */
#ifndef VIC_IMAGE_RESTORING_BEAM_H
#define VIC_IMAGE_RESTORING_BEAM_H

#include "plugin/products/results.h"

typedef struct {
    bool is_common;
    vic_beam beam; /* all 0 unless a size is given */
} vic_restoring_beam;

/* `text` is "common", one to three numbers as in "2arcsec, 1arcsec, 30deg", or NULL for neither. */
vic_status vic_read_restoring_beam(const char *text, vic_restoring_beam *restoring,
                                   vic_error *error);

/* Makes the restored image again, with what comes from it, in each plane whose beam differs. Its
   residual is convolved to that beam if it can be; the residual's own stack stays as it is.
   `pblimit` is as in the imager's settings. */
vic_status vic_apply_restoring_beam(vic_results *results, vic_restoring_beam restoring,
                                    double pblimit, const vic_progress *progress, vic_error *error);

#endif
