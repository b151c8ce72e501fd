/* What an image on disk says of itself, in FITS and in CASA's format alike. */
#ifndef VIC_FITS_IO_IMAGE_HEADER_H
#define VIC_FITS_IO_IMAGE_HEADER_H

#include "measure/beam.h"
#include "visibility/visibilities.h"

/* Rises when a change to the products could break a program that reads them. */
enum {
    VIC_PRODUCT_FORMAT = 1
};

/* Planes count through the channels first, then the Stokes parameters, then any samples. */
typedef struct {
    vic_geometry geometry;
    /* The field is at pixel (nx / 2, ny / 2). `frequency` is that of the first channel, and
       `bandwidth` the step to the next, which may be negative. */
    vic_provenance provenance;
    double rest_frequency; /* Hz; 0 for the middle of the axis */
    int channel_count, stokes_count;
    vic_correlation stokes[VIC_MAX_CORRELATIONS]; /* evenly spaced in FITS's numbering */
} vic_image_axes;

/* One channel of Stokes I. */
static inline vic_image_axes vic_continuum_axes(vic_geometry geometry,
                                                const vic_provenance *provenance) {
    vic_image_axes axes = {geometry, *provenance, 0, 1, 1, {VIC_STOKES_I}};
    return axes;
}

static inline int vic_plane_count(const vic_image_axes *axes) {
    return axes->channel_count * axes->stokes_count;
}

static inline double vic_channel_frequency(const vic_image_axes *axes, int channel) {
    return axes->provenance.frequency + channel * axes->provenance.bandwidth;
}

static inline double vic_middle_frequency(const vic_image_axes *axes) {
    return axes->provenance.frequency +
           0.5 * (axes->channel_count - 1) * axes->provenance.bandwidth;
}

static inline double vic_rest_frequency(const vic_image_axes *axes) {
    return axes->rest_frequency > 0 ? axes->rest_frequency : vic_middle_frequency(axes);
}

static inline bool vic_is_signed_stokes(vic_correlation stokes) {
    return stokes != VIC_STOKES_I && stokes != VIC_RR && stokes != VIC_LL && stokes != VIC_XX &&
           stokes != VIC_YY;
}

/* A parameter of the run, as the user would type it. Any bytes may appear in either. */
typedef struct {
    const char *name, *value;
} vic_named_text;

/* A header keyword of up to 8 capitals, with a text or, if that is NULL, a finite number. */
typedef struct {
    const char *key, *text;
    double number;
    const char *comment; /* may be NULL */
} vic_card;

typedef struct {
    const vic_image_axes *axes;
    const vic_beam *beams; /* one for each channel and Stokes parameter; NULL for none */
    const char *product;   /* such as "model" */
    const char *unit;      /* BUNIT */
    const vic_named_text *parameters;
    size_t parameter_count;
    const vic_card *cards;
    size_t card_count;
    int sample_count; /* images along a fifth axis; 0 for no such axis */
    /* For CASA's .sumwt alone: a plane is one pixel, though the coordinates are the whole image's.
     */
    bool holds_sums;
    bool has_weight_image; /* by which it tells CASA that the run is a mosaic */
    /* NULL, or an image of the same shape and format whose coordinates take the place of `axes`: in
       FITS, those of the sky; in CASA's format all, to the last bit, as CASA demands of one run. */
    const char *coordinates_from;
} vic_image_description;

static inline bool vic_beams_differ(const vic_image_description *header) {
    const vic_beam *beams = header->beams;
    for (int i = 1; beams && i < vic_plane_count(header->axes); i++)
        if (beams[i].major != beams->major || beams[i].minor != beams->minor ||
            beams[i].angle != beams->angle)
            return true;
    return false;
}

/* A plane as a writer asks for it. Both arrays last until the next is asked for. */
typedef struct {
    const float *pixels;
    const uint8_t *is_valid; /* the pixel mask, 1 or 0; NULL if all are valid. FITS has NaN for 0 */
} vic_plane_view;

typedef struct {
    vic_status (*get)(void *context, int plane, vic_plane_view *view, vic_error *error);
    void *context;
} vic_plane_source;

enum {
    VIC_MAX_IMAGE_AXES = 9
};

/* What a reader finds in either format, but for where the pixels lie on the sky. */
typedef struct {
    vic_image_axes axes;
    vic_beam *beams; /* one for each channel and Stokes parameter, or NULL; the caller frees it */
    char unit[VIC_NAME_SIZE];
    long long shape[VIC_MAX_IMAGE_AXES]; /* 1 past the last axis */
    int channel_axis, stokes_axis;       /* from 0; 0 if there is none */
} vic_image_contents;

typedef enum {
    VIC_REGRID_FLUX, /* each pixel is shared among those that it covers, which keeps the sum */
    VIC_REGRID_BRIGHTNESS, /* interpolated, which keeps the values */
    VIC_REGRID_MASK,       /* 1 where the nearest pixel, or any finer one within, is not 0 */
} vic_regridding;

/* A plane of an image that is read is held as stored, as a copy, and regridded. */
static inline vic_status vic_require_room_for_plane(const char *path, int nx, int ny,
                                                    vic_error *error) {
    return vic_require_memory(3.0 * sizeof(float) * nx * ny, error,
                              "reading %d x %d pixels from %s", nx, ny, path);
}

#endif
