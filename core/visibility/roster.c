#include "visibility/roster.h"

#include <stdio.h>
#include <string.h>

#include "visibility/growth.h"

/* Two antennas of one source stay apart, whatever their names. */
static size_t find_place(const vic_roster *roster, const vic_roster_map *map, const char *name) {
    size_t place = roster->count > map->count ? 0 : roster->count;
    while (place < roster->count && strcmp(roster->stations[place].name, name) != 0)
        place++;
    for (size_t i = 0; place < roster->count && i < map->count; i++)
        if ((size_t)map->places[i] == place)
            return roster->count;
    return place;
}

vic_status vic_enrol(vic_roster *roster, const vic_observation *observation, size_t count,
                     vic_roster_map *map, vic_error *error) {
    for (; map->count < count; map->count++) {
        vic_station station = map->count < observation->station_count
                                  ? observation->stations[map->count]
                                  : (vic_station){0};
        if (!*station.name)
            snprintf(station.name, sizeof station.name, "%zu", map->count);
        size_t place = find_place(roster, map, station.name);
        if (place == roster->count) {
            VIC_TRY(vic_make_room(&roster->stations, roster->count, sizeof station, error));
            roster->stations[roster->count++] = station;
        }
        VIC_TRY(vic_make_room(&map->places, map->count, sizeof(int), error));
        map->places[map->count] = (int)place;
    }
    return VIC_OK;
}
