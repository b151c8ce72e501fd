/* Which visibilities to read, and how to lay them out in image planes. Text is in CASA's syntax;
   NULL or blank text, and zero, stand for the defaults. */
#ifndef VIC_VISIBILITY_REQUEST_H
#define VIC_VISIBILITY_REQUEST_H

#include "visibility/doppler.h"

/* Each is one text for all the files, or a Python list of texts with one for each file. */
typedef struct {
    const char *field; /* default: the first with usable data, or all of a mosaic */
    const char *spw, *uvrange, *antenna, *timerange, *scan, *intent, *observation;
} vic_selection;

typedef enum {
    VIC_SPECMODE_MFS,      /* all channels in one plane */
    VIC_SPECMODE_CUBE,     /* planes at rest in `outframe` */
    VIC_SPECMODE_CUBEDATA, /* planes in the data's own frame */
} vic_specmode;

typedef enum {
    VIC_INTERPOLATE_LINEAR,
    VIC_INTERPOLATE_NEAREST,
} vic_interpolation;

typedef struct {
    vic_specmode mode;
    size_t count;              /* of planes; default: as many as the selected channels fill */
    const char *start, *width; /* channels, frequencies or velocities */
    const char *outframe;      /* default: LSRK for a cube, else the data's own */
    double rest_frequency;     /* Hz; default: the file's */
    vic_velocity_kind velocity_kind;
    vic_interpolation interpolation;
} vic_spectral_request;

typedef struct {
    bool is_given, has_frame; /* without a frame, it is in that of the first selected field */
    double ra, dec;           /* radians */
    vic_frame frame;
} vic_direction;

typedef struct {
    vic_selection selection;
    /* The image's centre is this field, or this direction, or else the first selected field. */
    const char *centre_field;
    vic_direction centre;
    bool is_mosaic;     /* keeps pointings and sizes of dish apart, which are else one */
    const char *stokes; /* such as "I", "IQUV" or "XXYY"; default: "I" */
    vic_spectral_request spectral;
    /* Weigh and flag the hands as vic_pool_hands does, and apply a uv range in wavelengths to whole
       rows, at the band's reference frequency. */
    bool follows_tclean;
    size_t memory;    /* bytes of visibilities that may be held; default: no limit */
    bool is_one_part; /* refuse more samples than one part can hold */
} vic_request;

#endif
