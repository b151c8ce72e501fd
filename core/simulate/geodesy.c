#include "simulate/geodesy.h"

#include <erfa.h>
#include <erfam.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"

#define UTM_SCALE 0.9996
#define UTM_FALSE_EASTING 5e5
#define UTM_FALSE_NORTHING 1e7 /* in the south */

static const struct {
    const char *names[3];
    double centre[3];
} observatories[] = {
    {{"ALMA", "ACA", "ALMASD"}, {2225142.180, -5440307.370, -2481029.852}},
    {{"VLA", "EVLA"}, {-1601185.365, -5041977.547, 3554875.870}},
    {{"MeerKAT"}, {5109360.133, 2006852.586, -3238948.127}},
    {{"SMA"}, {-5462448.949, -2491969.917, 2164446.105}},
};

typedef struct {
    const char *name;
    double radius, flattening, origin[3];
} ellipsoid;

static const ellipsoid datums[] = {
    {"WGS84", 6378137, 1 / 298.257223563, {0, 0, 0}},
    {"SAM56", 6378388, 1 / 297.0, {-288, 175, -376}},
    {"NAD27", 6378206.4, 1 / 294.9786982, {-8, 160, 176}},
};

bool vic_find_observatory(const char *name, double centre[3]) {
    for (size_t i = 0; i < VIC_COUNT(observatories); i++)
        for (size_t k = 0; k < VIC_COUNT(observatories->names); k++)
            if (observatories[i].names[k] && strcasecmp(name, observatories[i].names[k]) == 0) {
                memcpy(centre, observatories[i].centre, sizeof observatories->centre);
                return true;
            }
    return false;
}

void vic_place_local(const double centre[3], double position[3]) {
    double origin[3] = {centre[0], centre[1], centre[2]};
    double longitude, latitude, height, to_local[3][3];
    eraGc2gd(ERFA_WGS84, origin, &longitude, &latitude, &height);
    eraIr(to_local);
    eraRz(M_PI_2 + longitude, to_local);
    eraRx(M_PI_2 - latitude, to_local);
    eraTrxp(to_local, position, position);
    eraPpp(position, origin, position);
}

/* Krüger's series for the transverse Mercator projection, which are good to a millimetre. */
static void unproject(const ellipsoid *e, int zone, double position[3]) {
    double n = e->flattening / (2 - e->flattening), n2 = n * n, n3 = n2 * n;
    double unit = UTM_SCALE * e->radius / (1 + n) * (1 + n2 / 4 + n2 * n2 / 64);
    double to_sphere[] = {n / 2 - 2 * n2 / 3 + 37 * n3 / 96, n2 / 48 + n3 / 15, 17 * n3 / 480};
    double to_geodetic[] = {2 * n - 2 * n2 / 3 - 2 * n3, 7 * n2 / 3 - 8 * n3 / 5, 56 * n3 / 15};
    double east = (position[0] - UTM_FALSE_EASTING) / unit;
    double north = (position[1] - (zone < 0) * UTM_FALSE_NORTHING) / unit;
    double across = east, along = north;
    for (int j = 1; j <= 3; j++) {
        along -= to_sphere[j - 1] * sin(2 * j * north) * cosh(2 * j * east);
        across -= to_sphere[j - 1] * cos(2 * j * north) * sinh(2 * j * east);
    }
    double conformal = asin(sin(along) / cosh(across)), latitude = conformal;
    for (int j = 1; j <= 3; j++)
        latitude += to_geodetic[j - 1] * sin(2 * j * conformal);
    double longitude = (6 * abs(zone) - 183) * VIC_DEGREE + atan2(sinh(across), cos(along));
    eraGd2gce(e->radius, e->flattening, longitude, latitude, position[2], position);
    for (int i = 0; i < 3; i++)
        position[i] += e->origin[i];
}

bool vic_place_utm(const char *datum, int zone, double position[3]) {
    for (size_t i = 0; i < VIC_COUNT(datums); i++)
        if (strcasecmp(datum, datums[i].name) == 0) {
            unproject(&datums[i], zone, position);
            return true;
        }
    return false;
}
