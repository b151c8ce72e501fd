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
    int sample_count; /* 0 for a single image */
} vic_image_header;

/* Makes a new file, whose bytes depend on the arguments alone. */
vic_status vic_write_fits_image(const char *path, const vic_image_header *header,
                                const float *pixels, vic_error *error);

/* Whether `path` is a file that vic_write_fits_image wrote as `product`. */
bool vic_is_fits_product(const char *path, const char *product);

/* The frame as RADESYS names it. */
const char *vic_frame_system(vic_frame frame);

#endif
