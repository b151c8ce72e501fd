/* DS9's region format. */
#include <stdio.h>
#include <string.h>

#include "mask/words.h"

typedef enum {
    CIRCLE,
    ANNULUS,
    ELLIPSE,
    BOX,
    ROTBOX,
    POLYGON,
    PANDA,
    EPANDA,
    BPANDA,
    FIRST_WITHOUT_AREA,
} shape;

static const char *const shapes[] = {"circle",     "annulus", "ellipse",   "box",       "rotbox",
                                     "polygon",    "panda",   "epanda",    "bpanda",    "point",
                                     "line",       "vector",  "text",      "ruler",     "compass",
                                     "projection", "segment", "composite", "global",    "diamond",
                                     "cross",      "x",       "arrow",     "boxcircle", NULL};

static const struct {
    size_t least_words;
    const char *form;
} forms[] = {
    [CIRCLE] = {3, "(x, y, radius)"},
    [ANNULUS] = {4, "(x, y, inner radius, outer radius)"},
    [ELLIPSE] = {4, "(x, y, radius, radius, angle)"},
    [BOX] = {4, "(x, y, width, height, angle)"},
    [ROTBOX] = {5, "(x, y, width, height, angle)"},
    [POLYGON] = {6, "(x1, y1, x2, y2, x3, y3, ...)"},
    [PANDA] = {8, "(x, y, from, to, n, inner radius, outer radius, n)"},
    [EPANDA] = {10, "(x, y, from, to, n, two inner radii, two outer radii, n, angle)"},
    [BPANDA] = {10, "(x, y, from, to, n, inner width and height, outer ones, n, angle)"},
};

bool vic_is_ds9_line(const char *line) {
    line += strspn(line, VIC_BLANKS "+-");
    const char *next = line + vic_name_length(line);
    next += strspn(next, VIC_BLANKS);
    if (vic_read_coordinates(line, &(vic_coordinates){0}))
        return *next == ';' || *next == '\n';
    return vic_find_name(line, shapes) >= 0 && *next == '(';
}

static bool has_right_count(shape kind, size_t count) {
    size_t least = forms[kind].least_words;
    if (kind == CIRCLE || kind >= PANDA)
        return count == least || (kind > PANDA && count == least + 1);
    return count >= least && (kind != POLYGON || count % 2 == 0);
}

static vic_bare_number bare_number_of(const vic_region *defaults) {
    return defaults->is_on_sky ? VIC_BARE_IS_DEGREES : VIC_BARE_IS_PIXELS;
}

/* The last `axes` of the words are the outer sizes; if there are more, the first are the hole's. */
static vic_status read_rings(char *const *words, size_t count, size_t axes, vic_region *region,
                             vic_error *error) {
    vic_bare_number bare = bare_number_of(region);
    for (size_t axis = 0; axis < 2; axis++) {
        VIC_TRY(
            vic_read_size(words[count - axes + axis % axes], bare, &region->radii[axis], error));
        if (count > axes)
            VIC_TRY(vic_read_size(words[axis % axes], bare, &region->hole[axis], error));
        if (region->outline == VIC_RECTANGLE) {
            region->radii[axis].value /= 2;
            region->hole[axis].value /= 2;
        }
    }
    return VIC_OK;
}

/* `words` are those after the centre. */
static vic_status read_sizes(shape kind, char *const *words, size_t count, vic_region *region,
                             vic_error *error) {
    size_t axes = kind == CIRCLE || kind == ANNULUS || kind == PANDA ? 1 : 2;
    if (axes == 2 && count % 2)
        VIC_TRY(vic_read_turn(words[--count], &region->angle, error));
    if (kind < PANDA)
        return read_rings(words, count, axes, region, error);
    VIC_TRY(vic_read_turn(words[0], &region->sector[0], error));
    VIC_TRY(vic_read_turn(words[1], &region->sector[1], error));
    return read_rings(words + 3, 2 * axes, axes, region, error);
}

static vic_status add_shape(shape kind, char *const *words, size_t count, vic_region *pattern,
                            vic_regions *regions, vic_error *error) {
    /* A ring may end with the number of its parts, as in n=3. */
    count -= count && strchr(words[count - 1], '=');
    if (!has_right_count(kind, count))
        return VIC_BAD_REGION("expected %s%s", shapes[kind], forms[kind].form);
    bool is_box = kind == BOX || kind == ROTBOX || kind == BPANDA;
    pattern->outline = kind == POLYGON ? VIC_POLYGON : is_box ? VIC_RECTANGLE : VIC_ELLIPSE;
    pattern->point_count = kind == POLYGON ? count / 2 : 1;
    vic_region *region = vic_regions_add(regions, pattern);
    if (!region)
        return VIC_OUT_OF_MEMORY(error);
    for (size_t i = 0; i < region->point_count; i++) {
        vic_position *point = &region->points[i];
        VIC_TRY(vic_read_position(words + 2 * i, region->coordinates, bare_number_of(region), point,
                                  error));
        point->x.value -= point->x.is_pixels; /* DS9 counts from 1 */
        point->y.value -= point->y.is_pixels;
    }
    return kind == POLYGON ? VIC_OK : read_sizes(kind, words + 2, count - 2, region, error);
}

static vic_status read_frame(const char *name, vic_region *defaults, vic_error *error) {
    if (!vic_read_coordinates(name, &defaults->coordinates))
        return VIC_BAD_REGION(
            "'%.30s' is neither a shape with an area nor one of the frames image, "
            "fk5, icrs, fk4, galactic and ecliptic",
            name);
    defaults->is_on_sky =
        defaults->coordinates != VIC_COORDINATES_OF_IMAGE || vic_starts_with_name(name, "wcs");
    return VIC_OK;
}

static void read_properties(char *text, vic_region *region) {
    const char *key;
    for (char *value; vic_next_property(&text, &key, &value);)
        if (strcasecmp(key, "text") == 0)
            snprintf(region->label, sizeof region->label, "%s", value);
        else if (strcasecmp(key, "include") == 0)
            region->excludes |= *value == '0';
}

static vic_status read_statement(char *text, char *properties, vic_region *defaults,
                                 vic_regions *regions, vic_error *error) {
    vic_region region = *defaults;
    text += strspn(text, VIC_BLANKS);
    region.excludes = *text == '-' || *text == '!';
    size_t count;
    VIC_AUTO char **words = vic_split_words(text + strspn(text, "+-!"), VIC_BLANKS "(),|", &count);
    if (!words)
        return VIC_OUT_OF_MEMORY(error);
    int kind = count ? vic_find_name(words[0], shapes) : FIRST_WITHOUT_AREA;
    if (kind >= FIRST_WITHOUT_AREA || (count > 1 && vic_starts_with_name(words[1], "point")))
        return VIC_OK;
    if (kind < 0 && count > 1)
        return VIC_BAD_REGION("'%.30s' is not a circle, annulus, ellipse, box, polygon or panda",
                              words[0]);
    if (kind < 0)
        return read_frame(words[0], defaults, error);
    if (properties)
        read_properties(properties, &region);
    return add_shape(kind, words + 1, count - 1, &region, regions, error);
}

/* The end of a statement, which a semicolon within a label is not. */
static char *end_of_statement(char *text) {
    for (int depth = 0; *text && (depth > 0 || *text != ';'); text++) {
        depth += (*text == '{') - (*text == '}');
        bool is_quoted = *text == '=' && (text[1] == '"' || text[1] == '\'');
        char *closing = is_quoted ? strchr(text + 2, text[1]) : NULL;
        text = closing ? closing : text;
    }
    return text;
}

vic_status vic_read_ds9_line(char *line, vic_region *defaults, vic_regions *regions,
                             vic_error *error) {
    while (*(line += strspn(line, VIC_BLANKS)) && *line != '#') {
        char *properties = line, *end = end_of_statement(line);
        line = end + (*end != '\0');
        *end = '\0';
        char *statement = strsep(&properties, "#");
        VIC_TRY(read_statement(statement, properties, defaults, regions, error));
    }
    return VIC_OK;
}
