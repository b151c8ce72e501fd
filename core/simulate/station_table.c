#include "simulate/station_table.h"

#include <ctype.h>
#include <erfa.h>
#include <erfam.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "simulate/geodesy.h"
#include "simulate/table_line.h"

typedef enum {
    NAME,
    X,
    Y,
    Z,
    LONGITUDE,
    LATITUDE,
    HEIGHT,
    DIAMETER,
    SEFD,
    OTHER_SEFD,
    ROLES,
} role;

static const struct {
    const char *words; /* each between spaces; the first is for messages */
    const char *units;
} roles[ROLES] = {
    [NAME] = {" name station antenna ant site pad telescope id ", " name id # "},
    [X] = {" x ", " m "},
    [Y] = {" y ", " m "},
    [Z] = {" z ", " m "},
    [LONGITUDE] = {" longitude lon long ", " deg degrees "},
    [LATITUDE] = {" latitude lat ", " deg degrees "},
    [HEIGHT] = {" height altitude alt elevation ", " m "},
    [DIAMETER] = {" diameter diam dish ", " m diameter diam "},
    [SEFD] = {" sefd sefdr ", " jy "},
    [OTHER_SEFD] = {" sefdl ", " jy "},
};

enum {
    EHTIM_COLUMNS = 13
};

/* What the comments of CASA's tables say of the positions. */
typedef struct {
    enum {
        GEOCENTRIC,
        LOCAL,
        UTM,
    } system;
    double centre[3]; /* zeros unless COFA gives it */
    char datum[VIC_NAME_SIZE];
    double zone;
    bool is_south;
} survey;

typedef struct {
    int of[ROLES];   /* 1 + the index of a role's cell; 0 if it has none */
    int count;       /* of the header's columns */
    int known_first; /* how many columns have a role before the first that has none */
    bool commented;  /* such headers often leave out the last columns */
    const char *odd_unit;
} columns;

typedef struct {
    const char *origin;
    int line_number;
    survey survey;
    columns header; /* count is 0 without one */
    vic_station_table *table;
    vic_error *error;
} parser;

#define REFUSE(p, format, ...)                                               \
    VIC_FAIL((p)->error, VIC_BAD_INPUT, "%s, line %d: " format, (p)->origin, \
             (p)->line_number __VA_OPT__(, ) __VA_ARGS__)

static bool is_among(const char *word, size_t length, const char *words) {
    char spaced[VIC_NAME_SIZE];
    snprintf(spaced, sizeof spaced, " %.*s ", (int)length, word);
    return strcasestr(words, spaced);
}

/* Headers ------------------------------------------------------------------------------------ */

#define WORD_BREAKS " _-.()[]/"

/* `rest` follows the first word of a title such as "X (m)" or "dish_diameter". */
static bool has_usual_unit(const char *rest, role r) {
    for (rest += strspn(rest, WORD_BREAKS); *rest; rest += strspn(rest, WORD_BREAKS)) {
        size_t length = strcspn(rest, WORD_BREAKS);
        if (!is_among(rest, length, roles[r].units))
            return false;
        rest += length;
    }
    return true;
}

static role role_of(const char *title, size_t length) {
    role r = 0;
    while (r < ROLES && !is_among(title, length, roles[r].words))
        r++;
    return r;
}

static columns read_titles(const vic_table_line *line) {
    columns found = {0};
    role r = ROLES;
    for (int i = 0; i < line->count; i++) {
        const char *title = line->cell[i];
        size_t length = strcspn(title, WORD_BREAKS "#");
        /* Blanks also part a title from its unit. */
        if (line->separator != ' ' || !strchr("([", *title)) {
            r = role_of(title, length);
            found.known_first += r < ROLES && found.known_first == found.count;
            found.count++;
            if (r < ROLES && !found.of[r])
                found.of[r] = found.count;
        }
        if (r < ROLES && r != NAME && !has_usual_unit(title + length, r))
            found.odd_unit = title;
    }
    return found;
}

static bool gives_position(const columns *c) {
    return (c->of[X] && c->of[Y] && c->of[Z]) || (c->of[LONGITUDE] && c->of[LATITUDE]);
}

static vic_status take_header(parser *p, columns header) {
    if (header.odd_unit)
        return REFUSE(p, "cannot read the column '%s': use metres, degrees and Jy",
                      header.odd_unit);
    p->header = header;
    return VIC_OK;
}

/* The value of "key = value", or NULL. */
static char *setting(char *comment, const char *key) {
    if (strncasecmp(comment, key, strlen(key)) != 0)
        return NULL;
    char *rest = comment + strlen(key);
    rest += strspn(rest, " \t");
    return *rest == '=' ? rest + 1 + strspn(rest + 1, " \t") : NULL;
}

static char *first_word(char *text) {
    return strsep(&text, " \t,;\"");
}

static vic_status read_system(parser *p, const char *name) {
    p->survey.system = strncasecmp(name, "LOC", 3) == 0   ? LOCAL
                       : strncasecmp(name, "UTM", 3) == 0 ? UTM
                                                          : GEOCENTRIC;
    if (p->survey.system == GEOCENTRIC && strncasecmp(name, "XYZ", 3) != 0)
        return REFUSE(p, "coordsys=%s is not supported: use XYZ, LOC or UTM", name);
    return VIC_OK;
}

static vic_status place_geodetic(parser *p, double longitude, double latitude, double height,
                                 double position[3]) {
    if (fabs(latitude) > 90 || fabs(longitude) > 360)
        return REFUSE(p, "the latitude or longitude is out of range");
    eraGd2gc(ERFA_WGS84, longitude * VIC_DEGREE, latitude * VIC_DEGREE, height, position);
    return VIC_OK;
}

static vic_status read_centre(parser *p, char *text) {
    double longitude, latitude;
    const char *first = strsep(&text, ",");
    if (!text || !vic_cell_number(first, &longitude) || !vic_cell_number(text, &latitude))
        return REFUSE(p, "COFA is not a longitude and a latitude, such as -67.75,-23.02");
    return place_geodetic(p, longitude, latitude, 0, p->survey.centre);
}

static vic_status read_comment(parser *p, char *comment) {
    comment += strspn(comment, "# \t");
    char *value = setting(comment, "observatory");
    if (value) {
        snprintf(p->table->observatory, VIC_NAME_SIZE, "%s", first_word(value));
    } else if ((value = setting(comment, "coordsys"))) {
        return read_system(p, value);
    } else if ((value = setting(comment, "cofa"))) {
        return read_centre(p, value);
    } else if ((value = setting(comment, "datum"))) {
        snprintf(p->survey.datum, VIC_NAME_SIZE, "%s", first_word(value));
    } else if ((value = setting(comment, "zone"))) {
        vic_cell_number(first_word(value), &p->survey.zone);
    } else if ((value = setting(comment, "hemisphere"))) {
        p->survey.is_south = toupper((unsigned char)*value) == 'S';
    } else if (p->table->count == 0) {
        /* A sentence about x, y and z is no header. */
        vic_table_line line = vic_split_line(comment);
        columns header = read_titles(&line);
        header.commented = true;
        if (gives_position(&header) && header.known_first >= VIC_MIN(header.count, 4))
            return take_header(p, header);
    }
    return VIC_OK;
}

/* Rows --------------------------------------------------------------------------------------- */

static bool is_number(const char *cell) {
    double unused;
    return vic_cell_number(cell, &unused);
}

static bool starts_like_number(const char *cell) {
    return isdigit((unsigned char)cell[strspn(cell, "+-.")]);
}

/* Blanks cut a name such as "Pico Veleta" in two. */
static void rejoin_name(vic_table_line *line, int at) {
    while (line->separator == ' ' && at + 1 < line->count && !is_number(line->cell[at]) &&
           *line->cell[at + 1] && !starts_like_number(line->cell[at + 1])) {
        char *end = line->cell[at] + strlen(line->cell[at]);
        *end = ' ';
        memmove(end + 1, line->cell[at + 1], strlen(line->cell[at + 1]) + 1);
        line->count--;
        memmove(line->cell + at + 1, line->cell + at + 2, (line->count - at - 1) * sizeof(char *));
    }
}

static vic_status columns_without_header(parser *p, vic_table_line *line, columns *c) {
    if (is_number(line->cell[0])) {
        bool sized = line->count > 3 && starts_like_number(line->cell[3]);
        *c = (columns){.of = {[X] = 1, [Y] = 2, [Z] = 3, [DIAMETER] = sized ? 4 : 0}};
        if (sized && line->count > 4)
            c->of[NAME] = 5;
        return VIC_OK;
    }
    rejoin_name(line, 0);
    *c = (columns){.of = {[NAME] = 1, [X] = 2, [Y] = 3, [Z] = 4}};
    if (line->count == EHTIM_COLUMNS) {
        c->of[SEFD] = 5;
        c->of[OTHER_SEFD] = 6;
    } else if (line->count > 4) {
        return REFUSE(p,
                      "'%s' could be an SEFD or a diameter: add a header such as 'name x y z sefd'",
                      line->cell[4]);
    }
    return VIC_OK;
}

static vic_status read_numbers(parser *p, const vic_table_line *line, const columns *c,
                               double numbers[ROLES]) {
    for (role r = X; r < ROLES; r++) {
        if (!c->of[r])
            continue;
        const char *cell = c->of[r] <= line->count ? line->cell[c->of[r] - 1] : "";
        int length = (int)strcspn(roles[r].words + 1, " ");
        if (!*cell)
            return REFUSE(p, "the %.*s is missing", length, roles[r].words + 1);
        if (!vic_cell_number(cell, &numbers[r]))
            return REFUSE(p, "the %.*s '%s' is not a plain number such as 1234.5", length,
                          roles[r].words + 1, cell);
        if (r >= DIAMETER && !(numbers[r] >= 1e-3 && numbers[r] <= (r == DIAMETER ? 1e3 : 1e12)))
            return REFUSE(p, "the %.*s '%s' is out of range", length, roles[r].words + 1, cell);
    }
    return VIC_OK;
}

static vic_status place_surveyed(parser *p, double position[3]) {
    survey s = p->survey;
    if (s.system == LOCAL) {
        if (eraPm(s.centre) == 0 && !vic_find_observatory(p->table->observatory, s.centre))
            return REFUSE(p, "coordsys=LOC needs '# observatory=' " VIC_OBSERVATORY_NAMES
                             ", or '# COFA=longitude,latitude'");
        vic_place_local(s.centre, position);
    } else if (s.system == UTM &&
               (s.zone < 1 || s.zone > 60 ||
                !vic_place_utm(s.datum, (int)(s.is_south ? -s.zone : s.zone), position))) {
        return REFUSE(
            p, "coordsys=UTM needs a '# zone=' from 1 to 60, and '# datum=' " VIC_DATUM_NAMES);
    }
    return VIC_OK;
}

static vic_status place(parser *p, const columns *c, const double numbers[ROLES],
                        double position[3]) {
    memcpy(position, numbers + X, 3 * sizeof *position);
    VIC_TRY(
        c->of[X] && c->of[Y] && c->of[Z]
            ? place_surveyed(p, position)
            : place_geodetic(p, numbers[LONGITUDE], numbers[LATITUDE], numbers[HEIGHT], position));
    double radius = eraPm(position);
    if (!(radius > 6.34e6 && radius < 6.40e6))
        return REFUSE(p,
                      "the position is %.4g km from the Earth's centre, not on its surface: give "
                      "geocentric x y z in metres, under a header such as 'name x y z'",
                      radius / 1e3);
    return VIC_OK;
}

static vic_status name_station(parser *p, const vic_table_line *line, const columns *c,
                               char *name) {
    const char *given =
        c->of[NAME] && c->of[NAME] <= line->count ? line->cell[c->of[NAME] - 1] : "";
    if (!c->of[NAME] && line->count > c->count && !is_number(line->cell[line->count - 1]))
        given = line->cell[line->count - 1];
    if (*given)
        snprintf(name, VIC_NAME_SIZE, "%s", given);
    else
        snprintf(name, VIC_NAME_SIZE, "S%03zu", p->table->count + 1);
    for (size_t i = 0; i < p->table->count; i++)
        if (strcmp(p->table->stations[i].name, name) == 0)
            return REFUSE(p, "the station '%s' is listed twice", name);
    return VIC_OK;
}

static vic_status read_station(parser *p, vic_table_line *line) {
    vic_station_table *table = p->table;
    if (table->count == VIC_MAX_STATIONS)
        return VIC_FAIL(p->error, VIC_TOO_LARGE, "%s lists more than %d stations", p->origin,
                        VIC_MAX_STATIONS);
    columns c = p->header;
    if (!c.count)
        VIC_TRY(columns_without_header(p, line, &c));
    else if (c.of[NAME] && c.of[NAME] <= line->count && line->count > c.count)
        rejoin_name(line, c.of[NAME] - 1);
    /* A number cut in two at its thousands would shift the rest. */
    if (c.count && !c.commented && line->count > c.count && is_number(line->cell[c.count]))
        return REFUSE(p, "there are %d values under %d titles", line->count, c.count);

    double numbers[ROLES] = {0};
    vic_station *station = &table->stations[table->count];
    VIC_TRY(read_numbers(p, line, &c, numbers));
    VIC_TRY(place(p, &c, numbers, station->position));
    VIC_TRY(name_station(p, line, &c, station->name));
    station->diameter = numbers[DIAMETER];
    /* One SEFD for both hands gives their mean the same noise. */
    double sefd = c.of[OTHER_SEFD] && c.of[SEFD] ? (numbers[SEFD] + numbers[OTHER_SEFD]) / 2
                                                 : numbers[SEFD] + numbers[OTHER_SEFD];
    if (table->count && (sefd > 0) != (table->sefd[0] > 0))
        return REFUSE(p, "some stations have an SEFD and others have none");
    table->sefd[table->count++] = sefd;
    return VIC_OK;
}

static int count_numeric(const vic_table_line *line) {
    int count = 0;
    for (int i = 0; i < line->count; i++)
        count += starts_like_number(line->cell[i]);
    return count;
}

static bool is_blank_or_rule(const vic_table_line *line) {
    for (int i = 0; i < line->count; i++)
        if (line->cell[i][strspn(line->cell[i], "-=:`")])
            return false;
    return true;
}

static vic_status read_line(parser *p, char *text) {
    char *start = text + strspn(text, " \t\"");
    if (*start == '#')
        return read_comment(p, start);
    vic_table_line line = vic_split_line(text);
    columns header = read_titles(&line);
    int numeric = count_numeric(&line);
    if (numeric == 0 && gives_position(&header))
        return take_header(p, header);
    bool title = !p->header.count && !p->table->count && numeric < 2;
    return title || is_blank_or_rule(&line) ? VIC_OK : read_station(p, &line);
}

vic_status vic_parse_station_table(const char *text, const char *origin, vic_station_table **table,
                                   vic_error *error) {
    VIC_AUTO char *copy = vic_plain_text(text);
    VIC_AUTO vic_station_table *stations = VIC_NEW_ZEROED(vic_station_table, 1);
    if (!copy || !stations)
        return VIC_OUT_OF_MEMORY(error);
    parser p = {.origin = origin, .table = stations, .error = error};
    for (char *line = copy, *next; *line; line = next) {
        char *end = line + strcspn(line, "\r\n");
        next = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end != 0);
        *end = 0;
        p.line_number++;
        VIC_TRY(read_line(&p, line));
    }
    if (stations->count < 2)
        return VIC_FAIL(error, VIC_BAD_INPUT, "%s lists %s; an array needs at least two", origin,
                        stations->count ? "only one station" : "no stations");
    *table = vic_steal(&stations);
    return VIC_OK;
}

vic_status vic_read_station_table(const char *path, vic_station_table **table, vic_error *error) {
    VIC_AUTO char *text = NULL;
    VIC_TRY(vic_read_text_file(path, "a table of stations", VIC_MAX_TABLE_MEBIBYTES, &text, error));
    return vic_parse_station_table(text, path, table, error);
}
