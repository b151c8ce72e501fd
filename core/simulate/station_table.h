/* Tables of stations, as people type them and as ehtim and CASA keep them: see docs/simulate.md. */
#ifndef VIC_SIMULATE_STATION_TABLE_H
#define VIC_SIMULATE_STATION_TABLE_H

#include "visibility/source.h"

enum {
    VIC_MAX_STATIONS = 2048,
    VIC_MAX_TABLE_MEBIBYTES = 1,
};

typedef struct {
    char observatory[VIC_NAME_SIZE]; /* from a comment "# observatory=NAME"; may be empty */
    size_t count;                    /* at least 2 */
    vic_station stations[VIC_MAX_STATIONS];
    double sefd[VIC_MAX_STATIONS]; /* Jy; all 0 if the table gives none */
} vic_station_table;

/* `text` is UTF-8, and `origin` names it in messages. Release the table with free(). */
vic_status vic_parse_station_table(const char *text, const char *origin, vic_station_table **table,
                                   vic_error *error);

vic_status vic_read_station_table(const char *path, vic_station_table **table, vic_error *error);

#endif
