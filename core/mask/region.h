/* One region as it was written, before there is an image to place it on. Private to this folder. */
#ifndef VIC_MASK_REGION_H
#define VIC_MASK_REGION_H

#include "mask/regions.h"
#include "visibility/doppler.h"

typedef enum {
    VIC_COORDINATES_OF_IMAGE,
    VIC_COORDINATES_J2000, /* or ICRS */
    VIC_COORDINATES_B1950,
    VIC_COORDINATES_GALACTIC,
    VIC_COORDINATES_ECLIPTIC,
} vic_coordinates;

/* A size, or a coordinate: longitude, latitude, or pixels from 0. */
typedef struct {
    double value; /* radians or pixels */
    bool is_pixels;
} vic_extent;

typedef struct {
    vic_extent x, y; /* both in pixels, or neither */
} vic_position;

typedef enum {
    VIC_ELLIPSE,
    VIC_RECTANGLE,
    VIC_POLYGON,
} vic_outline;

typedef enum {
    VIC_EVERY_CHANNEL,
    VIC_CHANNEL_NUMBERS,
    VIC_FREQUENCIES,
    VIC_VELOCITIES, /* m/s */
} vic_range_kind;

/* The planes of a cube that a region is on. */
typedef struct {
    vic_range_kind kind;
    double ends[2];
    vic_velocity_kind velocity;
    double rest_frequency; /* Hz; 0 for the image's */
    const char *frame;     /* as FITS SPECSYS; NULL for the image's */
    unsigned stokes;       /* a bit for each vic_correlation; 0 for all */
} vic_region_planes;

typedef struct {
    vic_outline outline;
    vic_coordinates coordinates;
    vic_position *points; /* the centre, or a polygon's corners */
    size_t point_count;
    vic_extent radii[2], hole[2]; /* half sizes along the two axes; the second may be zeros */
    /* Radians, anticlockwise from the x axis or from the west of `coordinates`. */
    double angle;     /* of the first axis */
    double sector[2]; /* from and to, past `angle`; the same for a whole turn */
    vic_region_planes planes;
    bool excludes;
    bool is_on_sky; /* DS9's numbers without a unit are then degrees, and else pixels */
    char label[VIC_NAME_SIZE];
} vic_region;

struct vic_regions {
    vic_region *all;
    size_t count, room;
    size_t *included; /* the indices of those that do not exclude */
    size_t included_count;
    bool excludes_from_later; /* as in DS9; in CRTF, an exclusion cuts only what precedes it */
};

/* Appends a copy of `region`, with room for its points. NULL if out of memory. */
vic_region *vic_regions_add(vic_regions *regions, const vic_region *region);

/* Each reads one line, which it may change. Messages leave it to the caller to name the line.
   `defaults` starts as zeros, and passes on what a line sets for those after it. */
vic_status vic_read_crtf_line(char *line, vic_region *defaults, vic_regions *regions,
                              vic_error *error);
vic_status vic_read_ds9_line(char *line, vic_region *defaults, vic_regions *regions,
                             vic_error *error);

/* Whether the line starts with one of the format's keywords, as the format would have it. */
bool vic_is_crtf_line(const char *line);
bool vic_is_ds9_line(const char *line);

/* Gives `value` to the pixels whose centres the region holds, edges included. */
vic_status vic_paint_region(const vic_region *region, const vic_region_grid *grid, uint8_t value,
                            uint8_t *pixels, vic_error *error);

vic_status vic_region_is_on_plane(const vic_region_planes *planes, const vic_region_grid *grid,
                                  bool *is_on, vic_error *error);

#endif
