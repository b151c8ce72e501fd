/* Frequencies in one frame of rest, as seen from another. Frames are named as FITS SPECSYS. */
#ifndef VIC_VISIBILITY_DOPPLER_H
#define VIC_VISIBILITY_DOPPLER_H

#include "visibility/source.h"

/* The FITS name for one of CASA's, in any case; NULL if there is none. */
const char *vic_spectral_frame_named(const char *name);

/* A frame, with the place on the Earth if it is topocentric. */
typedef struct {
    int kind;
    double site[3]; /* ITRF, metres */
    /* The Earth's velocity at both ends of the hour last asked about, and its orientation then. */
    double hour, earth[2][3], precession[3][3];
} vic_rest_frame;

/* The site is the middle of the observation's stations. */
vic_rest_frame vic_rest_frame_of(const char *name, const vic_observation *observation);

/* False for the source's own frame, whose motion is unknown. */
bool vic_frame_converts(const vic_rest_frame *frame);

/* Whether its velocity changes with time. */
bool vic_frame_drifts(const vic_rest_frame *frame);

/* The frequency in this frame over that at the barycentre, of light from the unit vector `towards`
   (ICRS) at `time` (seconds since MJD 0, UTC). */
double vic_doppler_factor(vic_rest_frame *frame, const double towards[3], double time);

/* No factor changes by more than this over the year. */
#define VIC_GREATEST_DRIFT 2.1e-4

typedef enum {
    VIC_VELOCITY_RADIO,
    VIC_VELOCITY_OPTICAL,
    VIC_VELOCITY_RELATIVISTIC,
} vic_velocity_kind;

typedef struct {
    vic_velocity_kind kind;
    double rest_frequency; /* Hz */
} vic_line;

/* Between Hz and m/s away from the observer. */
double vic_frequency_at(vic_line line, double velocity);
double vic_velocity_at(vic_line line, double frequency);

#endif
