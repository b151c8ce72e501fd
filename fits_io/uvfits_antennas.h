/* The stations of a UVFITS file. Each subarray numbers its antennas in an AN table of its own. */
#ifndef VIC_FITS_IO_UVFITS_ANTENNAS_H
#define VIC_FITS_IO_UVFITS_ANTENNAS_H

#include "fits_io/uvfits_header.h"

/* Antennas are numbered from 1, as in the file. */
typedef struct {
    int antennas[2], subarray;
} vic_uvfits_baseline;

/* For each subarray after the first, 1 + the station of each antenna's number; 0 if not listed. */
typedef struct {
    int count;
    int (*stations)[VIC_UVFITS_LARGE_ARRAY];
} vic_uvfits_subarrays;

/* The first subarray's antenna n is station n - 1. Those of the others are matched by name, or else
   added. Whatever happens, the caller frees `subarrays->stations`. */
vic_status vic_uvfits_read_stations(fitsfile *file, vic_observation *observation,
                                    vic_uvfits_subarrays *subarrays, vic_error *error);

/* Sets the row's two antennas. */
void vic_uvfits_find_stations(const vic_uvfits_subarrays *subarrays, vic_uvfits_baseline baseline,
                              vic_chunk_row *row);

#endif
