/* Reading an image, in FITS or in CASA's format, plane by plane. */
#ifndef VIC_FILES_IMAGE_FILE_H
#define VIC_FILES_IMAGE_FILE_H

#include "base/progress.h"
#include "fits_io/image_header.h"

typedef struct {
    char *path;
    bool is_casa;
    /* The sides are the file's own, and may be odd. What the file does not give is 0 or empty, but
       there is always a channel and a Stokes parameter. */
    vic_image_axes axes;
    int plane_count; /* vic_plane_count(&axes) times the length of any further axes */
    bool has_sky;    /* it has sky coordinates, and so cells and a field */
    bool
        is_upright; /* and its pixels lie about that field as geometry.h says, with no regridding */
    vic_field reference; /* with sky coordinates: where its reference pixel is */
    vic_beam *beams;     /* one for each channel and Stokes parameter; NULL if it has none */
    char unit[VIC_NAME_SIZE];
    float blank; /* what vic_image_file_read gives for a pixel without a value: 0 unless set */
    struct vic_image_storage *storage;
} vic_image_file;

/* Read-only and without locks. A folder is taken for a CASA image, and anything else for FITS. */
vic_status vic_image_file_open(const char *path, vic_image_file **result, vic_error *error);
void vic_image_file_free(vic_image_file *file);
VIC_DEFINE_AUTO(vic_image_file)

/* Fills nx * ny pixels. Those that are blank, masked or not finite are `blank`. */
vic_status vic_image_file_read(vic_image_file *file, int plane, float *pixels, vic_error *error);

/* A FITS keyword, or the entry of that name in a CASA image's miscellaneous information: NAN, or
   empty, if there is none. The second returns `value`. */
double vic_image_file_number(const vic_image_file *file, const char *key);
char *vic_image_file_text(const vic_image_file *file, const char *key, char value[VIC_NAME_SIZE]);

/* The plane whose channel holds `frequency`, in Hz, or -1. A single channel holds every frequency;
   the Stokes parameter must match. */
int vic_image_file_find_plane(const vic_image_file *file, double frequency, vic_correlation stokes);

/* Puts a plane on `geometry` about `field`, with 0 where the file does not reach. A file without
   sky coordinates is taken pixel for pixel, and must have that shape. */
vic_status vic_image_file_regrid(vic_image_file *file, int plane, vic_regridding how,
                                 vic_geometry geometry, const vic_field *field, float *pixels,
                                 vic_error *error);

/* The janskys in one of a plane's own pixels for a value of 1; 0 if the unit does not say. */
double vic_image_file_flux_scale(const vic_image_file *file, int plane);

#endif
