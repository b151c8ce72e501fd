/* What a UVFITS file's header and tables say: where things are in a group, and what was observed.
 */
#ifndef VIC_FITS_IO_UVFITS_HEADER_H
#define VIC_FITS_IO_UVFITS_HEADER_H

#include "fits_io/file.h"
#include "visibility/source.h"

/* BASELINE is 256 a + b for antennas a and b, counted from 1, or else 2048 a + b + 65536. */
enum {
    VIC_UVFITS_SMALL_ARRAY = 256,
    VIC_UVFITS_LARGE_ARRAY = 2048,
    VIC_UVFITS_LARGE_MARK = 65536,
};

typedef enum {
    VIC_UVFITS_U,
    VIC_UVFITS_V,
    VIC_UVFITS_W,
    VIC_UVFITS_DATE,
    VIC_UVFITS_BASELINE,
    VIC_UVFITS_ANTENNA1,
    VIC_UVFITS_ANTENNA2,
    VIC_UVFITS_SUBARRAY,
    VIC_UVFITS_SOURCE,
    VIC_UVFITS_FREQSEL,
    VIC_UVFITS_INTTIM,
    VIC_UVFITS_PARAMETER_COUNT,
} vic_uvfits_meaning;

/* A value is the sum of all the parameters of its name, which is how FITS extends precision. */
typedef struct {
    int count; /* 0 if the file lacks it */
    size_t index[2];
    double scale[2], zero;
} vic_uvfits_parameter;

typedef struct {
    size_t length, stride;         /* in elements; an axis that the file lacks has length 1 */
    double value, step, reference; /* CRVAL, CDELT and CRPIX */
    bool present;
} vic_uvfits_axis;

typedef struct {
    int bitpix;
    size_t group_count;
    size_t parameter_count, group_size; /* in elements; the size includes the parameters */
    double scale, zero, blank;          /* BSCALE, BZERO and BLANK, which is NaN if absent */
    vic_uvfits_parameter parameters[VIC_UVFITS_PARAMETER_COUNT];
    vic_uvfits_axis complex, stokes, channel, window, ra, dec;

    /* With several frequency set-ups, the FREQSEL of each; it owns `window.length` bands. */
    size_t setup_count;
    int *setup_ids;
    int *first_bands; /* for each field of the SU table, whose FREQOFF may give it its own; or NULL
                       */
    double first_day; /* MJD of DATE-OBS; NaN if there is none */
} vic_uvfits_layout;

/* Reads the primary header, and refuses a file that is shorter than it says. */
vic_status vic_uvfits_read_layout(fitsfile *file, const char *path, vic_uvfits_layout *layout,
                                  vic_error *error);

/* Fills all of the observation but its stations, row count and integration time, and the rest of
   the layout. Whatever happens, the caller releases the observation and frees the layout's arrays.
 */
vic_status vic_uvfits_describe(fitsfile *file, const char *path, vic_uvfits_layout *layout,
                               vic_observation *observation, vic_error *error);

/* The value of a card in the current header, or `otherwise` if it is missing or no number. */
double vic_uvfits_number(fitsfile *file, const char *key, double otherwise);

/* The same as text, trimmed; empty if it is missing. */
void vic_uvfits_text(fitsfile *file, const char *key, char text[VIC_NAME_SIZE]);

/* The number of a correlation on the STOKES axis, or 0. */
int vic_uvfits_stokes_code(vic_correlation correlation);

#endif
