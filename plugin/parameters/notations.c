#include "plugin/parameters/notations.h"

#include <erfa.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"

enum {
    MOST_FIELDS = 10
};

bool vic_read_in_unit(const char *text, const char *unit, vic_quantity *value) {
    char one[32];
    vic_quantity size;
    snprintf(one, sizeof one, "1%s", unit ? unit : "");
    if (!vic_parse_quantity(one, &size) || !vic_parse_quantity(text, value))
        return false;
    if (value->dimension == VIC_UNITLESS)
        *value = (vic_quantity){value->value * size.value, size.dimension};
    return value->dimension == size.dimension;
}

bool vic_read_taper(const char *text, int position, vic_quantity *value) {
    if (position == 2)
        return vic_read_in_unit(text, "deg", value);
    return (vic_read_in_unit(text, "lambda", value) || vic_read_in_unit(text, "arcsec", value)) &&
           value->value > 0;
}

/* fields[i] gets the number that starts group i of `pattern`, or 0 if the group is absent. */
static bool match_fields(const char *text, const char *pattern, double fields[MOST_FIELDS]) {
    regex_t compiled;
    regmatch_t groups[MOST_FIELDS];
    if (regcomp(&compiled, pattern, REG_EXTENDED | REG_ICASE))
        return false;
    bool matched = regexec(&compiled, text, MOST_FIELDS, groups, 0) == 0;
    regfree(&compiled);
    for (int i = 1; matched && i < MOST_FIELDS; i++) {
        char digits[32] = "";
        vic_quantity number = {0};
        if (groups[i].rm_so >= 0)
            snprintf(digits, sizeof digits, "%.*s", (int)(groups[i].rm_eo - groups[i].rm_so),
                     text + groups[i].rm_so);
        fields[i] = vic_parse_quantity(digits, &number) ? number.value : 0;
    }
    return matched;
}

/* "-28d20m06.4s", "-28:20", CASA's "-028.20.06.4", or else degrees. `unit` is in radians. */
static bool read_sexagesimal(const char *text, const char *marks, double unit,
                             vic_quantity *value) {
    if (vic_read_in_unit(text, "deg", value))
        return true;
    char pattern[128];
    double fields[MOST_FIELDS];
    snprintf(pattern, sizeof pattern,
             "^[-+]?([0-9]+)[%s] ?(([0-9]+)([m:. ] ?(([0-9]+(\\.[0-9]*)?)s?)?)?)?$", marks);
    if (!match_fields(text, pattern, fields) || fields[3] >= 60 || fields[6] >= 60)
        return false;
    double size = fields[1] + fields[3] / 60 + fields[6] / 3600;
    *value = (vic_quantity){(*text == '-' ? -size : size) * unit, VIC_ANGLE};
    return true;
}

bool vic_read_right_ascension(const char *text, int position, vic_quantity *value) {
    (void)position;
    return read_sexagesimal(text, "h: ", 15 * VIC_DEGREE, value);
}

bool vic_read_declination(const char *text, int position, vic_quantity *value) {
    (void)position;
    return read_sexagesimal(text, "d:. ", VIC_DEGREE, value);
}

bool vic_read_date(const char *text, int position, vic_quantity *value) {
    (void)position;
    static const char pattern[] = "^([0-9]{4})[-/]([0-9]{1,2})[-/]([0-9]{1,2})"
                                  "([T/ ]([0-9]{1,2}):([0-9]{2})(:([0-9]{2}(\\.[0-9]*)?))?)?Z?$";
    const double first_day = 15020, last_day = 88069; /* the years 1900 and 2100 */
    double fields[MOST_FIELDS], origin, day;
    if (vic_read_in_unit(text, NULL, value)) {
        day = value->value;
    } else {
        if (!match_fields(text, pattern, fields) ||
            eraCal2jd((int)fields[1], (int)fields[2], (int)fields[3], &origin, &day) ||
            fields[5] >= 24 || fields[6] >= 60 || fields[8] >= 60)
            return false;
        day += (fields[5] * 3600 + fields[6] * 60 + fields[8]) / VIC_DAY;
    }
    *value = (vic_quantity){day * VIC_DAY, VIC_TIME};
    return day >= first_day && day < last_day;
}
