#include "visibility/direction.h"

#include <erfa.h>
#include <erfam.h>
#include <string.h>

/* J2000 and ICRS differ by a third of this. */
#define SAME_POINTING (0.1 * VIC_ARCSEC)

static void to_icrs(vic_frame frame, double ra, double dec, double unit[3]) {
    if (frame == VIC_FRAME_B1950) /* FK4 turns slowly; the epoch is the one that CASA assumes */
        eraFk45z(ra, dec, 2000, &ra, &dec);
    eraS2c(ra, dec, unit);
    if (frame == VIC_FRAME_ICRS)
        return;
    double bias[3][3], precession[3][3], both[3][3];
    eraBp00(ERFA_DJ00, 0, bias, precession, both);
    eraTrxp(bias, unit, unit);
}

void vic_axes_of(const vic_field *field, double axes[3][3]) {
    /* A step along the meridian, towards the equator, shows where north has gone. */
    double step = field->dec > 0 ? -0.01 : 0.01, beside[3], size;
    to_icrs(field->frame, field->ra, field->dec, axes[2]);
    to_icrs(field->frame, field->ra, field->dec + step, beside);
    eraPxp(beside, axes[2], axes[0]);
    eraSxp(step, axes[0], axes[0]);
    eraPn(axes[0], &size, axes[0]);
    eraPxp(axes[2], axes[0], axes[1]);
}

bool vic_same_pointing(const vic_field *a, const vic_field *b) {
    return a == b || (eraSeps(a->ra, a->dec, b->ra, b->dec) <= SAME_POINTING &&
                      strcmp(a->other_frame, b->other_frame) == 0 &&
                      (a->frame == VIC_FRAME_B1950) == (b->frame == VIC_FRAME_B1950));
}

vic_shift vic_shift_between(const vic_field *from, const vic_field *to) {
    vic_shift shift = {.is_needed =
                           from->frame != to->frame || from->ra != to->ra || from->dec != to->dec};
    double old_axes[3][3], new_axes[3][3];
    vic_axes_of(from, old_axes);
    vic_axes_of(to, new_axes);
    eraTr(old_axes, old_axes);
    eraRxr(new_axes, old_axes, shift.turn);
    return shift;
}

double vic_shift_row(const vic_shift *shift, double uvw[3]) {
    double u = uvw[0], v = uvw[1], w = uvw[2];
    for (int i = 0; i < 3; i++)
        uvw[i] = shift->turn[i][0] * u + shift->turn[i][1] * v + shift->turn[i][2] * w;
    return w - uvw[2];
}
