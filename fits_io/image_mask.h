/* Reading a FITS image as a mask. */
#ifndef VIC_FITS_IO_IMAGE_MASK_H
#define VIC_FITS_IO_IMAGE_MASK_H

#include <stdint.h>

#include "base/progress.h"
#include "measure/geometry.h"
#include "visibility/source.h"

/* Gives 1 for each pixel of `geometry`, centred on `field`, that the file's first image selects
   with a value other than 0 or NaN in any plane, and 0 for the rest. The image is placed by its
   WCS; with none, it must have the same shape. At least one pixel is 1. The caller frees it. */
vic_status vic_read_fits_mask(const char *path, vic_geometry geometry, const vic_field *field,
                              const vic_progress *progress, uint8_t **result, vic_error *error);

#endif
