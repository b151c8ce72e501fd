/* Users' images as the sources of random skies. */
#ifndef VIC_PROBLEMS_PICTURES_H
#define VIC_PROBLEMS_PICTURES_H

#include "problems/problems.h"
#include "simulate/random_sky.h"

typedef struct vic_gallery vic_gallery;

/* Checks the settings' side, shares and collections. */
vic_status vic_gallery_create(const vic_problems_settings *settings, vic_gallery **result,
                              vic_error *error);
void vic_gallery_free(vic_gallery *gallery);
VIC_DEFINE_AUTO(vic_gallery)

/* Pictures are turned, mirrored and zoomed. Some fill the field, with their sky level; the others
   lose it, and become sources among others. */
vic_sky_mixture vic_varied_skies(const vic_gallery *gallery);

/* Pictures are only fitted to the field, mirrored and turned by right angles. */
vic_sky_mixture vic_plain_skies(const vic_gallery *gallery);

#endif
