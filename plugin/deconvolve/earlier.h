/* The images that another imager left under a name, as tclean, viclean or WSClean name them. */
#ifndef VIC_DECONVOLVE_EARLIER_H
#define VIC_DECONVOLVE_EARLIER_H

#include "clean/terms.h"
#include "plugin/files/image_file.h"
#include "plugin/parameters/arguments.h"

/* All have the residual's shape but the PSFs, and any may have one channel or Stokes parameter for
   all of its. */
typedef struct {
    char *name; /* without the suffix of an image, if the user gave one */
    int term_count;
    bool names_terms; /* as .tt0 and so on */
    vic_image_file *residuals[VIC_MAX_TERMS], *psfs[VIC_MAX_PSF_TERMS];
    vic_image_file *models[VIC_MAX_TERMS], *mask, *primary_beam; /* each may be NULL */
} vic_earlier_images;

vic_status vic_earlier_images_open(const vic_arguments *arguments, vic_earlier_images **result,
                                   vic_error *error);
void vic_earlier_images_free(vic_earlier_images *images);
VIC_DEFINE_AUTO(vic_earlier_images)

/* What `count` files have for one plane of the residual, one after the other, with zeros for a file
   that is NULL. `*pixels` is the caller's to free, and stays NULL if the first file is. */
vic_status vic_read_earlier_plane(const vic_earlier_images *images, vic_image_file *const *files,
                                  int count, int plane, float **pixels, vic_error *error);

/* The beam that the PSF's header has for that plane; NULL if none. */
const vic_beam *vic_earlier_beam(const vic_earlier_images *images, int plane);

#endif
