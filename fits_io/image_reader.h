/* The first image of a FITS file, plane by plane. */
#ifndef VIC_FITS_IO_IMAGE_READER_H
#define VIC_FITS_IO_IMAGE_READER_H

#include "fits_io/image_wcs.h"

typedef struct {
    const char *path; /* the caller's */
    fitsfile *file;   /* at the image's HDU */
    vic_wcs *wcs;
    int nx, ny;
    long long plane_count;
    float *plane;       /* the one last read; blank and non-finite pixels are 0 */
    size_t blank_count; /* of those pixels */
} vic_image_reader;

vic_status vic_open_image(const char *path, vic_image_reader **result, vic_error *error);
vic_status vic_read_plane(vic_image_reader *reader, long long plane, vic_error *error);
void vic_image_reader_free(vic_image_reader *reader);
VIC_DEFINE_AUTO(vic_image_reader)

/* NAN if the header has no such number. */
double vic_header_number(const vic_image_reader *reader, const char *key);

/* Empty if the header has no such text. Returns `value`. */
char *vic_header_text(const vic_image_reader *reader, const char *key, char value[FLEN_VALUE]);

#endif
