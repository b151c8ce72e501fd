/* The patch of sky in which to look for a compact source, sized from the data. */
#ifndef VIC_SELFCAL_FIELD_H
#define VIC_SELFCAL_FIELD_H

#include "selfcal/average.h"

typedef struct {
    int side;    /* pixels */
    double cell; /* radians */
    double longest;
    /* Baselines up to this length lie within one site, and see emission that all others resolve
       out. 0 if there are none. Both lengths are in wavelengths. */
    double within_site;
    bool is_wide; /* the baselines span so many scales that the source may reach beyond it */
    /* The Gaussian that falls as the short baselines' amplitudes do. */
    double flux, width; /* Jy; full width at half maximum, radians */
} vic_search_field;

/* Refuses points that hold no signal, or span no baseline. */
vic_status vic_size_search_field(const vic_visibilities *points, double variance_scale,
                                 vic_search_field *field, vic_error *error);

#endif
