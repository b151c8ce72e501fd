/* The AIPS tables that follow the groups of a UVFITS file, and their cells. Rows and elements count
   from 0. */
#ifndef VIC_FITS_IO_UVFITS_CELLS_H
#define VIC_FITS_IO_UVFITS_CELLS_H

#include "fits_io/file.h"
#include "visibility/source.h"

/* Moves on from the current HDU to the next table of that name. False if none follows. */
bool vic_aips_next_table(fitsfile *file, const char *name);

/* The same from the primary HDU. */
bool vic_aips_first_table(fitsfile *file, const char *name);

/* Of the current table. */
size_t vic_aips_rows(fitsfile *file);                  /* 0 if it is cut short */
int vic_aips_column(fitsfile *file, const char *name); /* 0 if it has none */

/* `otherwise` if there is no such column or element. */
double vic_aips_cell(fitsfile *file, int column, size_t row, size_t element, double otherwise);
double vic_aips_number(fitsfile *file, const char *name, size_t row, size_t element,
                       double otherwise);

/* A whole number, or else the row's own, from 1. */
int vic_aips_id(fitsfile *file, const char *name, size_t row);

/* Leaves `text` as it is if there is no such cell. */
void vic_aips_text(fitsfile *file, const char *name, size_t row, char text[VIC_NAME_SIZE]);

#endif
