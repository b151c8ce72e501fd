/* From the coordinates of tables of stations to geocentric x, y and z. All are in metres. */
#ifndef VIC_SIMULATE_GEODESY_H
#define VIC_SIMULATE_GEODESY_H

#include <stdbool.h>

/* The centre of an array, by CASA's name for it. False if it is not known. */
bool vic_find_observatory(const char *name, double centre[3]);
#define VIC_OBSERVATORY_NAMES "ALMA, VLA, MeerKAT or SMA"

/* `position` comes as east, north and up from `centre`. */
void vic_place_local(const double centre[3], double position[3]);

/* `position` comes as easting, northing and height. Zones run from 1 to 60, and are negative in the
   south. False if the datum is not known. */
bool vic_place_utm(const char *datum, int zone, double position[3]);
#define VIC_DATUM_NAMES "WGS84, SAM56 or NAD27"

#endif
