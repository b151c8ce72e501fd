/* FITS files by their literal paths: none of CFITSIO's file-name syntax applies. */
#ifndef VIC_FITS_IO_FILE_H
#define VIC_FITS_IO_FILE_H

#include <fitsio.h>

#include "base/error.h"
#include "base/memory.h"

/* Closes a file whose fate no longer matters: `VIC_AUTO_PTR(fitsfile) file = NULL;`. */
void fitsfile_free(fitsfile *file);
VIC_DEFINE_AUTO(fitsfile)

/* Opens read-only, at the first HDU. The file may be gzipped. */
vic_status vic_fits_open(const char *path, fitsfile **file, vic_error *error);

/* Refuses a file that ends before the data of its current HDU do. Call it before allocating by the
   sizes in the header. */
vic_status vic_fits_check_length(fitsfile *file, const char *path, vic_error *error);

/* VIC_OK for a CFITSIO status of 0, or else one line on why `path` could not be read. */
vic_status vic_fits_read_status(int status, const char *path, vic_error *error);

/* Makes an empty file where there is none yet. */
vic_status vic_fits_create(const char *path, fitsfile **file, vic_error *error);

/* Closes a file from vic_fits_create, whatever happens. `status` is CFITSIO's after the last write;
   VIC_OK means that every byte reached the file. */
vic_status vic_fits_finish(fitsfile *file, int status, const char *path, vic_error *error);

#endif
