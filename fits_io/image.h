/* Writing FITS images with four axes: right ascension, declination, frequency and Stokes. */
#ifndef VIC_FITS_IO_IMAGE_H
#define VIC_FITS_IO_IMAGE_H

#include "fits_io/image_header.h"

/* Makes a new file, whose bytes depend on the arguments alone. Beams that differ go in a table, as
   CASA writes them. */
vic_status vic_write_fits_planes(const char *path, const vic_image_description *header,
                                 vic_plane_source source, vic_error *error);

/* The header of one channel of Stokes I, with no beam. */
typedef struct {
    vic_geometry geometry;
    const vic_provenance *provenance;
    const char *product; /* such as "model" */
    const char *unit;    /* BUNIT */
    const vic_named_text *parameters;
    size_t parameter_count;
} vic_image_header;

vic_status vic_write_fits_image(const char *path, const vic_image_header *header,
                                const float *pixels, vic_error *error);

/* Whether `path` is a file that viclean wrote as `product`. */
bool vic_is_fits_product(const char *path, const char *product);

/* FITS's number for a Stokes parameter or a correlation. */
int vic_fits_stokes_code(vic_correlation stokes);

/* Copies `text` as printable ASCII, with \xNN for any other byte, cut short to fit. Returns `out`.
 */
char *vic_ascii_text(const char *text, char *out, size_t size);

/* Writes the start of the observation as 2017-04-11T00:32:05.000; false if it is not a date. */
bool vic_observation_date(const vic_provenance *provenance, char date[static 32]);

/* The frame as RADESYS names it. */
const char *vic_frame_system(vic_frame frame);

#endif
