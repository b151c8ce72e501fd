#include "plugin/parameters/notations.h"

#include <ctype.h>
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

/* A plain number is in degrees. */
static bool read_angle(const char *text, bool is_in_hours, vic_quantity *value) {
    if (vic_read_in_unit(text, "deg", value))
        return true;
    value->dimension = VIC_ANGLE;
    return vic_parse_sexagesimal(text, is_in_hours, &value->value);
}

bool vic_read_right_ascension(const char *text, int position, vic_quantity *value) {
    (void)position;
    return read_angle(text, true, value);
}

bool vic_read_declination(const char *text, int position, vic_quantity *value) {
    (void)position;
    return read_angle(text, false, value);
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

bool vic_read_bytes(const char *text, int position, vic_quantity *value) {
    (void)position;
    static const char prefixes[] = "KMGT";
    double fields[MOST_FIELDS];
    if (!match_fields(text, "^([0-9.]+(e[-+]?[0-9]+)?) ?([KMGT](i?B)?)?$", fields))
        return false;
    const char *prefix = strpbrk(text, "KMGTkmgt");
    long power = 1 + strchr(prefixes, prefix ? toupper(*prefix) : 'G') - prefixes;
    *value = (vic_quantity){fields[1] * pow(strpbrk(text, "iI") ? 1024 : 1000, (double)power),
                            VIC_UNITLESS};
    return true;
}

static bool read_angles(const char *longitude, const char *latitude, bool is_in_hours,
                        vic_direction *direction) {
    vic_quantity ra, dec;
    if (!read_angle(longitude, is_in_hours, &ra) || !read_angle(latitude, false, &dec))
        return false;
    direction->ra = ra.value;
    direction->dec = dec.value;
    return fabs(ra.value) <= 2 * M_PI && fabs(dec.value) <= M_PI_2;
}

bool vic_read_direction(const char *text, vic_direction *direction) {
    static const struct {
        const char *name;
        vic_frame frame;
    } frames[] = {{"GALACTIC", VIC_FRAME_ICRS}, {"ICRS", VIC_FRAME_ICRS},
                  {"J2000", VIC_FRAME_J2000},   {"FK5", VIC_FRAME_J2000},
                  {"B1950", VIC_FRAME_B1950},   {"B1950_VLA", VIC_FRAME_B1950},
                  {"FK4", VIC_FRAME_B1950}};
    char copy[256], *rest, *words[8], angles[2][sizeof copy] = {0};
    size_t count = 0, frame = 0;
    snprintf(copy, sizeof copy, "%s", text);
    while (count < VIC_COUNT(words) &&
           (words[count] = strtok_r(count ? NULL : copy, " ,\t", &rest)))
        count++;
    while (count && frame < VIC_COUNT(frames) && strcasecmp(*words, frames[frame].name) != 0)
        frame++;
    bool has_frame = count && frame < VIC_COUNT(frames);
    bool is_galactic = frame == 0;
    char **next = words + has_frame;
    count -= has_frame;
    /* An angle is one word, a number and its unit, or three parts. */
    if (count != 2 && count != 6 && (count != 4 || !isalpha((unsigned char)*next[1])))
        return false;
    for (size_t i = 0; i < count; i++) {
        char *angle = angles[2 * i / count];
        sprintf(strchr(angle, '\0'), *angle ? " %s" : "%s", next[i]);
    }
    *direction = (vic_direction){.is_given = true, .has_frame = has_frame};
    if (!read_angles(angles[0], angles[1], !is_galactic, direction))
        return false;
    direction->frame = has_frame ? frames[frame].frame : VIC_FRAME_J2000;
    if (is_galactic)
        eraG2icrs(direction->ra, direction->dec, &direction->ra, &direction->dec);
    return true;
}
