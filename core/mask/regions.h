/* Regions of the sky, as CASA's CRTF and DS9's region format describe them. */
#ifndef VIC_MASK_REGIONS_H
#define VIC_MASK_REGIONS_H

#include <stdint.h>

#include "base/geometry.h"
#include "visibility/source.h"

enum {
    VIC_MAX_REGION_MEBIBYTES = 64
};

/* The image plane that regions are drawn on. */
typedef struct {
    vic_geometry geometry;  /* the sides may be odd */
    const vic_field *field; /* at pixel (nx / 2, ny / 2), in a SIN projection; NULL if not known */
    vic_correlation stokes;
    int channel;
    /* Hz. A spectral range holds the plane if it reaches into the channel, and always if
       `frequency` is 0. */
    double frequency, width, rest_frequency;
    const char *spectral_frame; /* as FITS SPECSYS; may be NULL */
    double time; /* seconds since MJD 0, for frames that move with the Earth; 0 if not known */
} vic_region_grid;

typedef struct vic_regions vic_regions;

/* Whether `text` starts as regions do, and not as a file's name. */
bool vic_looks_like_regions(const char *text);

/* Either format, told from the text. `source` names it in errors. There is at least one region. */
vic_status vic_regions_parse(const char *text, const char *source, vic_regions **result,
                             vic_error *error);
/* The file at `text`, or else the regions that `text` spells out. */
vic_status vic_regions_read(const char *text, vic_regions **result, vic_error *error);
void vic_regions_free(vic_regions *regions);
VIC_DEFINE_AUTO(vic_regions)

/* Sets all of `pixels`: 1 where the centre lies in any of the regions, and else 0. It may be called
   from several threads at once, and so may what follows. */
vic_status vic_regions_draw(const vic_regions *regions, const vic_region_grid *grid,
                            uint8_t *pixels, vic_error *error);

/* The regions one by one, in the order written. Those that exclude are not counted, but are cut out
   of the others. A region without a label is called "region 1" and so on. */
size_t vic_regions_count(const vic_regions *regions);
const char *vic_region_label(const vic_regions *regions, size_t index);
vic_status vic_region_draw(const vic_regions *regions, size_t index, const vic_region_grid *grid,
                           uint8_t *pixels, vic_error *error);

#endif
