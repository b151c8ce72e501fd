/* CASA's Region Text Format. */
#include <stdio.h>
#include <string.h>

#include "base/quantity.h"
#include "mask/words.h"

typedef enum {
    BOX,
    CENTERBOX,
    ROTBOX,
    POLY,
    CIRCLE,
    ANNULUS,
    ELLIPSE,
    FIRST_WITHOUT_AREA,
} shape;

static const char *const shapes[] = {"box",    "centerbox", "rotbox",  "poly",
                                     "circle", "annulus",   "ellipse", "line",
                                     "vector", "symbol",    "text",    NULL};

static const struct {
    size_t words; /* the fewest, for a polygon */
    const char *form;
} forms[] = {
    [BOX] = {4, "[[x1, y1], [x2, y2]]"},
    [CENTERBOX] = {4, "[[x, y], [width, height]]"},
    [ROTBOX] = {5, "[[x, y], [width, height], angle]"},
    [POLY] = {6, "[[x1, y1], [x2, y2], [x3, y3], ...]"},
    [CIRCLE] = {3, "[[x, y], radius]"},
    [ANNULUS] = {4, "[[x, y], [inner radius, outer radius]]"},
    [ELLIPSE] = {5, "[[x, y], [major radius, minor radius], angle]"},
};

/* In the order of vic_correlation. */
static const char *const correlations[] = {"I",  "Q",  "U",  "V",  "RR", "LL", "RL",
                                           "LR", "XX", "YY", "XY", "YX", NULL};

static const char *after_name(const char *text) {
    text += vic_name_length(text);
    return text + strspn(text, VIC_BLANKS);
}

bool vic_is_crtf_line(const char *line) {
    line += strspn(line, VIC_BLANKS "+-");
    if (vic_starts_with_name(line, "ann"))
        return true;
    if (vic_starts_with_name(line, "global"))
        return strcasestr(line, "coord");
    return vic_name_length(line) && *after_name(line) == '[';
}

static vic_status read_correlations(char *list, vic_region_planes *planes, vic_error *error) {
    planes->stokes = 0;
    for (const char *name; (name = strsep(&list, VIC_BLANKS ",'\""));) {
        int found = vic_find_name(name, correlations);
        if (*name && found < 0)
            return VIC_BAD_REGION("corr has '%.40s', which is no Stokes parameter", name);
        planes->stokes |= *name ? 1U << found : 0;
    }
    return VIC_OK;
}

static bool read_range_end(const char *word, vic_range_kind *kind, double *end) {
    const char *unit;
    vic_quantity frequency;
    if (!vic_read_number(word, end, &unit))
        return false;
    if (vic_find_name(unit, (const char *[]){"chan", "channel", "pix", NULL}) >= 0) {
        *kind = VIC_CHANNEL_NUMBERS;
    } else if (strcasecmp(unit, "km/s") == 0 || strcasecmp(unit, "m/s") == 0) {
        *kind = VIC_VELOCITIES;
        *end *= unit[1] == '/' ? 1 : 1e3;
    } else if (vic_parse_quantity(word, &frequency) && frequency.dimension == VIC_FREQUENCY) {
        *kind = VIC_FREQUENCIES;
        *end = frequency.value;
    } else {
        return false;
    }
    return true;
}

static vic_status read_range(char *list, vic_region_planes *planes, vic_error *error) {
    size_t count;
    VIC_AUTO char **words = vic_split_words(list, ",", &count);
    if (!words)
        return VIC_OUT_OF_MEMORY(error);
    vic_range_kind other = planes->kind = VIC_EVERY_CHANNEL;
    if (count && (count != 2 || !read_range_end(words[0], &planes->kind, &planes->ends[0]) ||
                  !read_range_end(words[1], &other, &planes->ends[1]) || other != planes->kind))
        return VIC_BAD_REGION("range must have two channels, frequencies or velocities, as in "
                              "[3chan, 9chan], [1.41GHz, 1.42GHz] or [-20km/s, 50km/s]");
    return VIC_OK;
}

static vic_status read_spectral_frame(const char *name, vic_region_planes *planes,
                                      vic_error *error) {
    planes->frame = vic_spectral_frame_named(name);
    return planes->frame ? VIC_OK
                         : VIC_BAD_REGION("frame=%.40s is no spectral frame, such as LSRK", name);
}

static vic_status read_velocity_type(const char *name, vic_region_planes *planes,
                                     vic_error *error) {
    static const char *const names[] = {"RADIO", "OPTICAL",      "Z", "BETA",
                                        "TRUE",  "RELATIVISTIC", NULL};
    int found = vic_find_name(name, names);
    if (found < 0)
        return VIC_BAD_REGION("veltype=%.40s is not RADIO, OPTICAL or RELATIVISTIC", name);
    planes->velocity = found == 0   ? VIC_VELOCITY_RADIO
                       : found <= 2 ? VIC_VELOCITY_OPTICAL
                                    : VIC_VELOCITY_RELATIVISTIC;
    return VIC_OK;
}

static vic_status read_property(const char *key, char *value, vic_region *region,
                                vic_error *error) {
    static const char *const styles[] = {"line", "sym", "color", "font", "usetex", "label"};
    vic_quantity rest;
    if (strcasecmp(key, "corr") == 0)
        return read_correlations(value, &region->planes, error);
    if (strcasecmp(key, "range") == 0)
        return read_range(value, &region->planes, error);
    if (strcasecmp(key, "frame") == 0)
        return read_spectral_frame(value, &region->planes, error);
    if (strcasecmp(key, "veltype") == 0)
        return read_velocity_type(value, &region->planes, error);
    if (strcasecmp(key, "coord") == 0) {
        if (!vic_read_coordinates(value, &region->coordinates))
            return VIC_BAD_REGION("coord=%.40s is not J2000, ICRS, B1950, GALACTIC or ECLIPTIC",
                                  value);
        return VIC_OK;
    }
    if (strcasecmp(key, "restfreq") == 0) {
        if (!vic_parse_quantity(value, &rest) || rest.dimension != VIC_FREQUENCY)
            return VIC_BAD_REGION("restfreq=%.40s is not a frequency, such as 1.42GHz", value);
        region->planes.rest_frequency = rest.value;
        return VIC_OK;
    }
    if (strcasecmp(key, "label") == 0)
        snprintf(region->label, sizeof region->label, "%s", value);
    /* The further words of a font's name come as keys without values. */
    bool is_style = !*value && !strchr(key, '[');
    for (size_t i = 0; i < VIC_COUNT(styles); i++)
        is_style |= strncasecmp(key, styles[i], strlen(styles[i])) == 0;
    return is_style ? VIC_OK : VIC_BAD_REGION("'%.40s' is not a property of a region", key);
}

/* Leaves `text` at its end, or at a further region that was typed on the same line. */
static vic_status read_properties(char **text, vic_region *region, vic_error *error) {
    const char *key;
    char *value;
    for (;;) {
        *text += strspn(*text, VIC_BLANKS ",;");
        if (**text == '#')
            *text += strlen(*text);
        if (vic_is_crtf_line(*text) || !vic_next_property(text, &key, &value))
            return VIC_OK;
        VIC_TRY(read_property(key, value, region, error));
    }
}

static vic_status read_sizes(shape kind, char *const *words, vic_region *region, vic_error *error) {
    vic_extent *radii = region->radii;
    VIC_TRY(vic_read_size(words[0], VIC_BARE_IS_REFUSED, &radii[0], error));
    VIC_TRY(vic_read_size(words[kind != CIRCLE], VIC_BARE_IS_REFUSED, &radii[1], error));
    if (kind == ROTBOX || kind == ELLIPSE)
        VIC_TRY(vic_read_turn(words[2], &region->angle, error));
    if (kind == ELLIPSE) {
        region->angle += M_PI_2; /* from the north */
    } else if (kind == ANNULUS) {
        region->hole[0] = region->hole[1] = radii[0];
        radii[0] = radii[1];
    } else if (kind != CIRCLE) {
        region->outline = VIC_RECTANGLE;
        radii[0].value /= 2;
        radii[1].value /= 2;
    }
    return VIC_OK;
}

static vic_status fill_in_corners(vic_position corners[4], vic_error *error) {
    if (corners[0].x.is_pixels != corners[1].x.is_pixels)
        return VIC_BAD_REGION("the corners of a box mix pixels and angles");
    corners[2] = corners[1];
    corners[1].y = corners[0].y;
    corners[3] = (vic_position){corners[0].x, corners[2].y};
    return VIC_OK;
}

static vic_status add_shape(shape kind, char *text, vic_region *pattern, vic_regions *regions,
                            vic_error *error) {
    size_t count;
    VIC_AUTO char **words = vic_split_words(text, "[],", &count);
    if (!words)
        return VIC_OUT_OF_MEMORY(error);
    if (kind == POLY ? count < forms[kind].words || count % 2 : count != forms[kind].words)
        return VIC_BAD_REGION("expected %s%s", shapes[kind], forms[kind].form);
    size_t given = kind == POLY || kind == BOX ? count / 2 : 1;
    pattern->point_count = kind == BOX ? 4 : given;
    pattern->outline = given > 1 ? VIC_POLYGON : VIC_ELLIPSE;
    vic_region *region = vic_regions_add(regions, pattern);
    if (!region)
        return VIC_OUT_OF_MEMORY(error);
    for (size_t i = 0; i < given; i++)
        VIC_TRY(vic_read_position(words + 2 * i, region->coordinates, VIC_BARE_IS_REFUSED,
                                  &region->points[i], error));
    if (kind == BOX)
        return fill_in_corners(region->points, error);
    return kind == POLY ? VIC_OK : read_sizes(kind, words + 2, region, error);
}

/* NULL if the bracket that `text` starts with is never closed. */
static char *closing_bracket(char *text) {
    for (int depth = 0; *text; text++) {
        depth += (*text == '[') - (*text == ']');
        if (!depth)
            return text;
    }
    return NULL;
}

static vic_status read_region(char **text, const vic_region *defaults, vic_regions *regions,
                              vic_error *error) {
    vic_region region = *defaults;
    region.excludes = **text == '-';
    char *name = *text + strspn(*text, VIC_BLANKS "+-"), *opening = (char *)after_name(name);
    int kind = vic_find_name(name, shapes);
    if (kind >= FIRST_WITHOUT_AREA || vic_starts_with_name(name, "ann")) {
        *text += strlen(*text);
        return VIC_OK;
    }
    if (kind < 0)
        return VIC_BAD_REGION("'%.30s' is not a box, centerbox, rotbox, poly, circle, annulus or "
                              "ellipse",
                              name);
    char *closing = *opening == '[' ? closing_bracket(opening) : NULL;
    if (!closing)
        return VIC_BAD_REGION("expected %s%s", shapes[kind], forms[kind].form);
    *closing = '\0';
    *text = closing + 1;
    VIC_TRY(read_properties(text, &region, error));
    return add_shape(kind, opening, &region, regions, error);
}

vic_status vic_read_crtf_line(char *line, vic_region *defaults, vic_regions *regions,
                              vic_error *error) {
    line += strspn(line, VIC_BLANKS);
    if (vic_starts_with_name(line, "global")) {
        line += strlen("global");
        VIC_TRY(read_properties(&line, defaults, error));
    }
    while (*line && *line != '#')
        VIC_TRY(read_region(&line, defaults, regions, error));
    return VIC_OK;
}
