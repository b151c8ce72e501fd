/* An input is a table of stations. */
#include "simulate/station_table.h"
#include "tests/fuzz/targets.h"

bool fuzz_stations(char *text, size_t size) {
    (void)size;
    vic_error error = {0};
    VIC_AUTO vic_station_table *table = NULL;
    if (!succeeded(vic_parse_station_table(text, "input", &table, &error), &error))
        return false;
    REQUIRE(table->count >= 2 && table->count <= VIC_MAX_STATIONS);
    for (size_t i = 0; i < table->count; i++) {
        const vic_station *station = &table->stations[i];
        const double *p = station->position;
        REQUIRE(*station->name && fabs(hypot(hypot(p[0], p[1]), p[2]) - 6.37e6) < 4e4);
        REQUIRE(station->diameter >= 0 && (table->sefd[i] > 0) == (table->sefd[0] > 0));
    }
    return true;
}
