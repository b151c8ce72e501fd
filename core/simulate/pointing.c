#include "simulate/pointing.h"

#include <erfa.h>
#include <erfam.h>

#include "base/numbers.h"

#define SIDEREAL_DAY 86164.0905

static void apparent_direction(double ra, double dec, eraASTROM *context, double direction[3]) {
    eraAtciqz(ra, dec, context, &ra, &dec);
    eraS2c(ra, dec, direction);
}

/* The axes move by under 0.03 arcsec in an hour, and take long to work out. */
static void update_axes(vic_pointing *pointing, double hour) {
    eraASTROM context;
    double origins, beside[3], length;
    double *u = pointing->axes[0], *v = pointing->axes[1], *w = pointing->axes[2];
    eraApci13(ERFA_DJM0, hour / 24, &context, &origins);
    apparent_direction(pointing->ra, pointing->dec, &context, w);
    apparent_direction(pointing->ra, pointing->dec + 1e-4, &context, beside);
    eraPxp(beside, w, u);
    eraPn(u, &length, u);
    eraPxp(w, u, v);
    pointing->hour = hour;
}

void vic_uvw_axes(vic_pointing *pointing, double time, double axes[3][3]) {
    double hour = round(time / 3600), turn[3][3];
    if (hour != pointing->hour)
        update_axes(pointing, hour);
    eraIr(turn);
    eraRz(eraEra00(ERFA_DJM0, time / VIC_DAY), turn);
    for (int i = 0; i < 3; i++)
        eraRxp(turn, pointing->axes[i], axes[i]);
}

double vic_next_transit(vic_pointing *pointing, const double position[3], double time) {
    double axes[3][3];
    vic_uvw_axes(pointing, time, axes);
    double to_go = eraAnp(atan2(axes[2][1], axes[2][0]) - atan2(position[1], position[0]));
    return time + to_go / (2 * M_PI) * SIDEREAL_DAY;
}
