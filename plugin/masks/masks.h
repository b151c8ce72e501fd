/* The masks that --mask names: images, region files and regions typed out. */
#ifndef VIC_MASKS_MASKS_H
#define VIC_MASKS_MASKS_H

#include "fits_io/image_header.h"
#include "mask/regions.h"
#include "plugin/parameters/value.h"

typedef struct vic_masks vic_masks;

/* Refuses whatever can be refused without the image. `names` is the value of a list of paths, and
   must outlive the result, which is NULL if the list is empty. */
vic_status vic_masks_open(const vic_setting *names, vic_masks **result, vic_error *error);
void vic_masks_free(vic_masks *masks);
VIC_DEFINE_AUTO(vic_masks)

/* Those of the name at `index`; NULL if that is an image. */
const vic_regions *vic_masks_regions(const vic_masks *masks, size_t index);

/* It points into `axes`. */
vic_region_grid vic_region_grid_of(const vic_image_axes *axes, int plane);

/* The union of the masks on one plane of `axes`: 1 or 0 for each pixel, which the caller frees.
   A plane of a cube may be all 0, but a lone plane is refused if it is. `axes` has no sky
   coordinates if its cells are 0. Several threads may call it at once. */
vic_status vic_masks_draw(vic_masks *masks, const vic_image_axes *axes, int plane,
                          const vic_progress *progress, uint8_t **result, vic_error *error);

#endif
