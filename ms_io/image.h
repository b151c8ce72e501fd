/* Images in CASA's format. They are tables, so casacore's image library, which takes long to load,
   is not needed. No exception leaves these functions. */
#ifndef VIC_MS_IO_IMAGE_H
#define VIC_MS_IO_IMAGE_H

#ifdef __cplusplus
extern "C" {
#endif

#include "fits_io/image_header.h"

/* Makes the new folder `path`, with tclean's axes: the sky, Stokes, frequency. There are no
   samples. Pixels that are not finite are masked, and 0. After a failure the caller removes what is
   there. */
vic_status vic_write_casa_image(const char *path, const vic_image_description *header,
                                vic_plane_source source, vic_error *error);

/* Refuses a path that casacore would not take literally. */
vic_status vic_check_casa_path(const char *path, vic_error *error);

/* Whether `path` is a folder that holds one. */
bool vic_is_casa_image(const char *path);

/* The first two axes, in the terms of FITS. Angles are in degrees, and pixels count from 1. */
typedef struct {
    char system[VIC_NAME_SIZE]; /* CASA's name, such as "J2000"; empty if they are not on the sky */
    char projection[4];
    double parameters[2]; /* of SIN */
    double crval[2], crpix[2], cdelt[2], pc[4], lonpole;
} vic_casa_direction;

typedef struct vic_casa_image vic_casa_image;

/* Opens `path`, which must outlive the image, read-only and without locks. */
vic_status vic_casa_image_open(const char *path, vic_casa_image **result,
                               vic_image_contents *contents, vic_casa_direction *direction,
                               vic_error *error);
void vic_casa_image_free(vic_casa_image *image);

/* Planes count in the file's order. Pixels that are masked or not finite are `blank`. */
vic_status vic_casa_image_read(vic_casa_image *image, long long plane, float blank, float *pixels,
                               vic_error *error);

/* From the miscellaneous information, in capitals or small letters: NAN, or empty, if absent. */
double vic_casa_image_number(const vic_casa_image *image, const char *key);
void vic_casa_image_text(const vic_casa_image *image, const char *key, char value[VIC_NAME_SIZE]);

#ifdef __cplusplus
}
#endif

#endif
