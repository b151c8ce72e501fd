/* Writing FITS images with four axes: right ascension, declination, frequency and Stokes. */
#ifndef VIC_FITS_IO_IMAGE_H
#define VIC_FITS_IO_IMAGE_H

#include "measure/beam.h"
#include "visibility/visibilities.h"

/* Rises when a change to the products could break a program that reads them. */
enum {
    VIC_PRODUCT_FORMAT = 1
};

/* A parameter of the run, as the user would type it. Any bytes may appear in either. */
typedef struct {
    const char *name, *value;
} vic_named_text;

typedef struct {
    vic_geometry geometry;
    const vic_provenance *provenance;
    const vic_beam *beam; /* NULL for none */
    const char *product;  /* such as "model" */
    const char *unit;     /* BUNIT */
    const vic_named_text *parameters;
    size_t parameter_count;
    int sample_count; /* images along a fifth axis; 0 for one image and no such axis */
    bool is_sealed;   /* record a checksum, by which vic_is_fits_product sees later edits */
} vic_image_header;

/* Makes a new file, whose bytes depend on the arguments alone. */
vic_status vic_write_fits_image(const char *path, const vic_image_header *header,
                                const float *pixels, vic_error *error);

/* Whether `path` is a file that vic_write_fits_image wrote as `product`; if it is sealed, also that
   its pixels are unchanged. */
bool vic_is_fits_product(const char *path, const char *product);

/* Copies `text` as printable ASCII, with \xNN for any other byte, cut short to fit. Returns `out`.
 */
char *vic_ascii_text(const char *text, char *out, size_t size);

/* Writes the start of the observation as 2017-04-11T00:32:05.000; false if it is not a date. */
bool vic_observation_date(const vic_provenance *provenance, char date[static 32]);

/* The frame as RADESYS names it. */
const char *vic_frame_system(vic_frame frame);

#endif
