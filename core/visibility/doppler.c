#include "visibility/doppler.h"

#include <erfa.h>
#include <erfam.h>
#include <string.h>

#define HOUR 3600.0
#define EARTH_SPIN 7.292115e-5 /* radians a second */
/* TT - UTC, to within half a minute since 1972; the Earth's velocity changes by 6 mm/s a second. */
#define TT_AHEAD 67.0

enum {
    SOURCE,
    TOPOCENTRIC,
    GEOCENTRIC,
    HELIOCENTRIC,
};

/* How the Sun moves through each frame: km/s, and the Galactic longitude and latitude of its apex
   in degrees. These are the conventional values, which casacore has too. */
static const struct {
    const char *fits, *casa;
    double speed, longitude, latitude;
} frames[] = {
    [SOURCE] = {"SOURCE", "REST", 0, 0, 0},
    [TOPOCENTRIC] = {"TOPOCENT", "TOPO", 0, 0, 0},
    [GEOCENTRIC] = {"GEOCENTR", "GEO", 0, 0, 0},
    [HELIOCENTRIC] = {"HELIOCEN", "HELIO", 0, 0, 0},
    {"BARYCENT", "BARY", 0, 0, 0},
    {"LSRK", "LSRK", 20, 56.15745, 22.76480},               /* 18h, +30 deg in B1900 */
    {"LSRD", "LSRD", 16.552945, 53.13010, 25.01689},        /* (9, 12, 7) km/s */
    {"GALACTOC", "GALACTO", 232.280003, 87.77843, 1.72693}, /* (9, 232, 7) km/s */
    {"LOCALGRP", "LGROUP", 308, 105, -7},
    {"CMBDIPOL", "CMB", 369.5, 264.4, 48.4},
};

const char *vic_spectral_frame_named(const char *name) {
    for (size_t i = 0; i < VIC_COUNT(frames); i++)
        if (strcasecmp(name, frames[i].casa) == 0)
            return frames[i].fits;
    return NULL;
}

vic_rest_frame vic_rest_frame_of(const char *name, const vic_observation *observation) {
    vic_rest_frame frame = {.kind = TOPOCENTRIC, .hour = NAN};
    for (size_t i = 0; i < VIC_COUNT(frames); i++)
        if (strcmp(name, frames[i].fits) == 0)
            frame.kind = (int)i;
    double count = 0;
    for (size_t i = 0; i < observation->station_count; i++) {
        double *position = observation->stations[i].position;
        if (fabs(eraPm(position) - 6.37e6) < 5e4) {
            eraPpp(frame.site, position, frame.site);
            count++;
        }
    }
    eraSxp(1 / fmax(count, 1), frame.site, frame.site);
    return frame;
}

bool vic_frame_converts(const vic_rest_frame *frame) {
    return frame->kind != SOURCE;
}

bool vic_frame_drifts(const vic_rest_frame *frame) {
    return frame->kind >= TOPOCENTRIC && frame->kind <= HELIOCENTRIC;
}

static void enter_hour(vic_rest_frame *frame, double hour) {
    frame->hour = hour;
    for (int end = 0; end < 2; end++) {
        double from_sun[2][3], from_barycentre[2][3];
        eraEpv00(ERFA_DJM0, ((hour + end) * HOUR + TT_AHEAD) / VIC_DAY, from_sun, from_barycentre);
        if (frame->kind == HELIOCENTRIC)
            eraPmp(from_barycentre[1], from_sun[1], from_barycentre[1]);
        eraSxp(ERFA_DAU / VIC_DAY, from_barycentre[1], frame->earth[end]);
    }
    eraC2i00b(ERFA_DJM0, hour * HOUR / VIC_DAY, frame->precession);
}

/* Relative to the barycentre, in m/s. */
static void find_velocity(vic_rest_frame *frame, double time, double velocity[3]) {
    if (!vic_frame_drifts(frame)) {
        double ra, dec;
        eraG2icrs(frames[frame->kind].longitude * VIC_DEGREE,
                  frames[frame->kind].latitude * VIC_DEGREE, &ra, &dec);
        eraS2p(ra, dec, -1e3 * frames[frame->kind].speed, velocity);
        return;
    }
    double hour = floor(time / HOUR), along = time / HOUR - hour;
    if (hour != frame->hour)
        enter_hour(frame, hour);
    for (int i = 0; i < 3; i++)
        velocity[i] = (1 - along) * frame->earth[0][i] + along * frame->earth[1][i];
    if (frame->kind != TOPOCENTRIC)
        return;
    double angle = eraEra00(ERFA_DJM0, time / VIC_DAY), x = frame->site[0], y = frame->site[1];
    double spin[3] = {-x * sin(angle) - y * cos(angle), x * cos(angle) - y * sin(angle), 0};
    eraTrxp(frame->precession, spin, spin);
    eraPpsp(velocity, EARTH_SPIN, spin, velocity);
}

double vic_doppler_factor(vic_rest_frame *frame, const double towards[3], double time) {
    double velocity[3], beta = 0;
    find_velocity(frame, time, velocity);
    for (int i = 0; i < 3; i++)
        beta += velocity[i] * towards[i] / VIC_LIGHT_SPEED;
    return sqrt((1 + beta) / (1 - beta));
}

double vic_frequency_at(vic_line line, double velocity) {
    double beta = velocity / VIC_LIGHT_SPEED;
    return line.rest_frequency * (line.kind == VIC_VELOCITY_RADIO ? 1 - beta
                                  : line.kind == VIC_VELOCITY_OPTICAL
                                      ? 1 / (1 + beta)
                                      : sqrt((1 - beta) / (1 + beta)));
}

double vic_velocity_at(vic_line line, double frequency) {
    double x = frequency / line.rest_frequency;
    return VIC_LIGHT_SPEED * (line.kind == VIC_VELOCITY_RADIO     ? 1 - x
                              : line.kind == VIC_VELOCITY_OPTICAL ? 1 / x - 1
                                                                  : (1 - x * x) / (1 + x * x));
}
