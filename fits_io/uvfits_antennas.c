#include "fits_io/uvfits_antennas.h"

#include <stdlib.h>
#include <string.h>

#include "fits_io/uvfits_cells.h"
#include "visibility/stokes.h"

enum {
    MOST_SUBARRAYS = 256,
};

/* Some writers count from 0; their antenna 0 must not become a negative index, or antenna 1. */
static int own_index(int number) {
    return number ? number - 1 : VIC_UVFITS_LARGE_ARRAY - 1;
}

static size_t index_of_row(fitsfile *file, size_t row) {
    int number = vic_aips_id(file, "NOSTA", row);
    return number >= 0 && number < (int)VIC_MOST_ANTENNAS ? (size_t)own_index(number) : row;
}

/* Positions are relative to the array's centre, with x in its meridian; VLBI arrays have none. */
typedef struct {
    double centre[3], longitude, y_sign;
} origin;

static origin read_origin(fitsfile *file) {
    char hand[VIC_NAME_SIZE];
    vic_uvfits_text(file, "XYZHAND", hand);
    double sign = strcasecmp(hand, "LEFT") == 0 ? -1 : 1;
    double x = vic_uvfits_number(file, "ARRAYX", 0),
           y = sign * vic_uvfits_number(file, "ARRAYY", 0);
    return (origin){{x, y, vic_uvfits_number(file, "ARRAYZ", 0)}, x || y ? atan2(y, x) : 0, sign};
}

static vic_station read_station(fitsfile *file, origin o, size_t row) {
    double out = vic_aips_number(file, "STABXYZ", row, 0, 0);
    double east = o.y_sign * vic_aips_number(file, "STABXYZ", row, 1, 0);
    vic_station station = {
        .position = {o.centre[0] + out * cos(o.longitude) - east * sin(o.longitude),
                     o.centre[1] + out * sin(o.longitude) + east * cos(o.longitude),
                     o.centre[2] + vic_aips_number(file, "STABXYZ", row, 2, 0)},
        .diameter = vic_aips_number(file, "DIAMETER", row, 0, 0)};
    vic_aips_text(file, "ANNAME", row, station.name);
    return station;
}

static vic_status read_first_array(fitsfile *file, vic_observation *observation, vic_error *error) {
    size_t rows = VIC_MIN(vic_aips_rows(file), VIC_MOST_ANTENNAS), count = 0;
    for (size_t row = 0; row < rows; row++)
        count = VIC_MAX(count, index_of_row(file, row) + 1);
    if (!(observation->stations = VIC_NEW_ZEROED(vic_station, count)))
        return VIC_OUT_OF_MEMORY(error);
    observation->station_count = count;
    origin o = read_origin(file);
    for (size_t row = 0; row < rows; row++)
        observation->stations[index_of_row(file, row)] = read_station(file, o, row);
    if (!*observation->telescope)
        vic_uvfits_text(file, "ARRNAM", observation->telescope);
    return VIC_OK;
}

/* `usual` is tried first. Returns the count of stations if none has the name. */
static size_t find_station(const vic_observation *observation, const char *name, size_t usual) {
    size_t count = observation->station_count, index = 0;
    if (usual < count && strcmp(observation->stations[usual].name, name) == 0)
        return usual;
    while (index < count && strcmp(observation->stations[index].name, name) != 0)
        index++;
    return index;
}

static vic_status read_subarray(fitsfile *file, vic_observation *observation, int *stations,
                                vic_error *error) {
    size_t rows = VIC_MIN(vic_aips_rows(file), VIC_UVFITS_LARGE_ARRAY);
    vic_station *all =
        reallocarray(observation->stations, observation->station_count + rows + 1, sizeof *all);
    if (!all)
        return VIC_OUT_OF_MEMORY(error);
    observation->stations = all;
    origin o = read_origin(file);
    for (size_t row = 0; row < rows && observation->station_count < VIC_MOST_ANTENNAS; row++) {
        vic_station station = read_station(file, o, row);
        size_t own = index_of_row(file, row);
        if (!*station.name || own >= VIC_UVFITS_LARGE_ARRAY)
            continue;
        size_t index = find_station(observation, station.name, own);
        if (index == observation->station_count)
            all[observation->station_count++] = station;
        stations[own] = (int)index + 1;
    }
    return VIC_OK;
}

vic_status vic_uvfits_read_stations(fitsfile *file, vic_observation *observation,
                                    vic_uvfits_subarrays *subarrays, vic_error *error) {
    if (!vic_aips_first_table(file, "AIPS AN"))
        return VIC_OK;
    VIC_TRY(read_first_array(file, observation, error));
    while (vic_aips_next_table(file, "AIPS AN")) {
        double version = vic_uvfits_number(file, "EXTVER", 0);
        if (!(version >= 2 && version <= MOST_SUBARRAYS))
            continue;
        if (!subarrays->stations &&
            !(subarrays->stations = calloc(MOST_SUBARRAYS - 1, sizeof *subarrays->stations)))
            return VIC_OUT_OF_MEMORY(error);
        subarrays->count = VIC_MAX(subarrays->count, (int)version - 1);
        VIC_TRY(read_subarray(file, observation, subarrays->stations[(int)version - 2], error));
    }
    return VIC_OK;
}

void vic_uvfits_find_stations(const vic_uvfits_subarrays *subarrays, vic_uvfits_baseline baseline,
                              vic_chunk_row *row) {
    row->antenna1 = own_index(baseline.antennas[0]);
    row->antenna2 = own_index(baseline.antennas[1]);
    if (baseline.subarray < 2 || baseline.subarray - 2 >= subarrays->count ||
        VIC_MAX(row->antenna1, row->antenna2) >= VIC_UVFITS_LARGE_ARRAY)
        return;
    const int *stations = subarrays->stations[baseline.subarray - 2];
    int first = stations[row->antenna1], second = stations[row->antenna2];
    /* Two antennas of one name must not make an autocorrelation. */
    if (first && second && (first != second || row->antenna1 == row->antenna2)) {
        row->antenna1 = first - 1;
        row->antenna2 = second - 1;
    }
}
