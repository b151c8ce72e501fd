/* The first image of a FITS file, plane by plane. */
#ifndef VIC_FITS_IO_IMAGE_READER_H
#define VIC_FITS_IO_IMAGE_READER_H

#include "fits_io/image_header.h"
#include "fits_io/image_wcs.h"

typedef struct {
    const char *path; /* the caller's */
    fitsfile *file;   /* at the image's HDU */
    vic_wcs *wcs;
    int nx, ny;
    long long shape[VIC_MAX_IMAGE_AXES], plane_count;
    float *plane; /* the one last read */
    float blank;  /* what stands in it for pixels that are blank or not finite: 0 unless set */
    size_t blank_count; /* of those pixels */
} vic_image_reader;

vic_status vic_open_image(const char *path, vic_image_reader **result, vic_error *error);
vic_status vic_read_plane(vic_image_reader *reader, long long plane, vic_error *error);
void vic_image_reader_free(vic_image_reader *reader);
VIC_DEFINE_AUTO(vic_image_reader)

/* Everything but the cells and the field's position, which are in the reader's `wcs`. */
vic_status vic_describe_image(const vic_image_reader *reader, vic_image_contents *contents,
                              vic_error *error);

/* Janskys in a pixel of `pixel` steradians for a value of 1 in `unit`, or 0. `beam` may be NULL. */
double vic_unit_janskys(const char *unit, double pixel, const vic_beam *beam, double frequency);

/* NAN if the header has no such number. */
double vic_header_number(const vic_image_reader *reader, const char *key);

/* Empty if the header has no such text. Returns `value`. */
char *vic_header_text(const vic_image_reader *reader, const char *key, char value[FLEN_VALUE]);

#endif
