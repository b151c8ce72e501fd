/* Directions in the three frames, and moving visibilities from one phase centre to another. */
#ifndef VIC_VISIBILITY_DIRECTION_H
#define VIC_VISIBILITY_DIRECTION_H

#include "visibility/source.h"

/* The unit vectors east, north and towards the field, in the ICRS. */
void vic_axes_of(const vic_field *field, double axes[3][3]);

/* Whether the centres agree within 0.1 arcsec, with J2000 and ICRS taken for one frame. */
bool vic_same_pointing(const vic_field *a, const vic_field *b);

typedef struct {
    bool is_needed;
    double turn[3][3]; /* new uvw = turn * old uvw */
} vic_shift;

vic_shift vic_shift_between(const vic_field *from, const vic_field *to);

/* Turns `uvw`. Returns the delay d in metres: a visibility is multiplied by
   exp(2 pi i d / wavelength). */
double vic_shift_row(const vic_shift *shift, double uvw[3]);

#endif
