/* The stations of several sources as one list, in which those of one name are one. */
#ifndef VIC_VISIBILITY_ROSTER_H
#define VIC_VISIBILITY_ROSTER_H

#include "visibility/source.h"

/* Starts as zeros. */
typedef struct {
    size_t count;
    vic_station *stations;
} vic_roster;

/* Where a source's antennas are in the roster. Starts as zeros; the caller frees `places`. */
typedef struct {
    size_t count;
    int *places;
} vic_roster_map;

/* Maps at least `count` antennas. Those that the observation does not list are named by number. */
vic_status vic_enrol(vic_roster *roster, const vic_observation *observation, size_t count,
                     vic_roster_map *map, vic_error *error);

#endif
