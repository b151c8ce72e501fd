/* UVFITS: visibilities as FITS random groups (AIPS Memo 117). */
#ifndef VIC_FITS_IO_UVFITS_H
#define VIC_FITS_IO_UVFITS_H

#include "visibility/source.h"

/* Opens `path`, which may be gzipped, read-only. Each IF of each frequency set-up is a band. */
vic_status vic_uvfits_open(const char *path, vic_source **result, vic_error *error);

/* Drains `source` into the new file `path`, with the signs of visibility/export.h. It must have one
   field, a list of its stations, and bands of one shape with evenly spaced channels, whose chunks
   come in turn with the same rows. After a failure the caller removes what is there. */
vic_status vic_uvfits_write(const char *path, vic_source *source, vic_error *error);

/* Refuses what vic_uvfits_write would for its shape. Reads no rows. */
vic_status vic_uvfits_check(const vic_source *source, vic_error *error);

#endif
