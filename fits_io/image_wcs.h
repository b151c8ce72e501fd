/* World coordinates of images, by WCSLIB. */
#ifndef VIC_FITS_IO_IMAGE_WCS_H
#define VIC_FITS_IO_IMAGE_WCS_H

#include <wcs.h>

#include "base/geometry.h"
#include "fits_io/file.h"
#include "visibility/source.h"

typedef struct wcsprm vic_wcs;

void vic_wcs_free(vic_wcs *wcs);
VIC_DEFINE_AUTO(vic_wcs)

/* The first two of `axis_count` axes describe `geometry` about `field`. It awaits wcsset. NULL
   without memory. */
vic_wcs *vic_make_wcs(vic_geometry geometry, const vic_field *field, int axis_count);

/* The two axes of `sky`, and then blank ones, up to 5 in all. NULL without memory. */
vic_wcs *vic_extend_wcs(const vic_wcs *sky, int axis_count);

void vic_set_wcs_axis(vic_wcs *wcs, int axis, const char *type, const char *unit,
                      double reference_pixel, double reference_value, double increment);

/* The first two axes of the current HDU, whatever they are. */
vic_status vic_read_wcs(fitsfile *file, const char *path, vic_wcs **result, vic_error *error);

/* Whether the next two functions can be used: the axes are equatorial or galactic, in a frame that
   is known. */
bool vic_wcs_is_on_sky(const vic_wcs *wcs);

/* Between a pixel, counted from 0, and J2000 right ascension and declination in radians. False
   where the projection does not reach. FK5 and ICRS count as one frame, as they do in radio data:
   VLBI positions that are labelled J2000 are ICRS. */
bool vic_pixel_to_sky(vic_wcs *wcs, const double pixel[2], double sky[2]);
bool vic_sky_to_pixel(vic_wcs *wcs, const double sky[2], double pixel[2]);

/* Radians of longitude (row 0) and latitude (row 1) for a step along each pixel axis. */
void vic_wcs_steps(const vic_wcs *wcs, double steps[2][2]);

#endif
