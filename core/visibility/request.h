/* Which visibilities to read, and how to lay them out in image planes. Text is in CASA's syntax;
   NULL or blank text, and zero, stand for the defaults. */
#ifndef VIC_VISIBILITY_REQUEST_H
#define VIC_VISIBILITY_REQUEST_H

#include <stdbool.h>
#include <stddef.h>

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
    VIC_VELOCITY_RADIO,
    VIC_VELOCITY_OPTICAL,
    VIC_VELOCITY_RELATIVISTIC,
} vic_velocity_kind;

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
    vic_selection selection;
    const char *phasecenter; /* a field or a direction; default: the first selected field */
    bool is_mosaic;          /* also keeps dishes of different sizes in different parts */
    const char *stokes;      /* such as "I", "IQUV" or "XXYY"; default: "I" */
    vic_spectral_request spectral;
    size_t memory; /* bytes of visibilities that may be held; default: no limit */
} vic_request;

#endif
