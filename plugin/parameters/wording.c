#include "plugin/parameters/wording.h"

#include <erfa.h>
#include <stdio.h>
#include <time.h>

#include "base/numbers.h"

const char *vic_word_geometry(vic_geometry geometry, char *text) {
    bool square = geometry.cell_x == geometry.cell_y;
    snprintf(text, VIC_PHRASE_SIZE, "%d x %d pixels of %s%s%s", geometry.nx, geometry.ny,
             VIC_QUANTITY_TEXT(geometry.cell_x, VIC_ANGLE), square ? "" : " x ",
             square ? "" : VIC_QUANTITY_TEXT(geometry.cell_y, VIC_ANGLE));
    return text;
}

const char *vic_word_direction(double ra, double dec, char *text) {
    if (!isfinite(ra) || !(fabs(dec) <= M_PI))
        return "unknown";
    int hours[4], degrees[4];
    char sign;
    eraA2tf(3, eraAnp(ra), &sign, hours);
    eraA2af(2, dec, &sign, degrees);
    snprintf(text, VIC_PHRASE_SIZE, "%02d:%02d:%02d.%03d %c%02d:%02d:%02d.%02d", hours[0] % 24,
             hours[1], hours[2], hours[3], sign, degrees[0], degrees[1], degrees[2], degrees[3]);
    return text;
}

const char *vic_word_date(double seconds, char *text) {
    const double mjd_of_1970 = 40587, last_mjd = 1e6;
    if (!(seconds > 0 && seconds < last_mjd * VIC_DAY))
        return "unknown";
    time_t since_1970 = llround(seconds - mjd_of_1970 * VIC_DAY);
    struct tm fields;
    strftime(text, VIC_PHRASE_SIZE, "%F %T", gmtime_r(&since_1970, &fields));
    return text;
}

const char *vic_word_count(size_t count, const char *noun, char *text) {
    snprintf(text, VIC_PHRASE_SIZE, "%zu %s%s", count, noun, count == 1 ? "" : "s");
    return text;
}
