#include "mask/words.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/quantity.h"

/* Beyond this many pixels or radians, a number is a slip. */
#define LARGEST_EXTENT 1e9

size_t vic_name_length(const char *text) {
    size_t length = 0;
    while (isalpha((unsigned char)text[length]) ||
           (length && (isdigit((unsigned char)text[length]) || text[length] == '_')))
        length++;
    return length;
}

bool vic_starts_with_name(const char *text, const char *name) {
    return vic_name_length(text) == strlen(name) && strncasecmp(text, name, strlen(name)) == 0;
}

int vic_find_name(const char *text, const char *const *names) {
    for (int i = 0; names[i]; i++)
        if (vic_starts_with_name(text, names[i]))
            return i;
    return -1;
}

char **vic_split_words(char *text, const char *marks, size_t *count) {
    char **words = VIC_NEW(char *, strlen(text) / 2 + 1);
    for (*count = 0; words && text;) {
        char *word = strsep(&text, marks);
        word += strspn(word, VIC_BLANKS);
        for (size_t end = strlen(word); end && strchr(VIC_BLANKS, word[end - 1]);)
            word[--end] = '\0';
        if (*word)
            words[(*count)++] = word;
    }
    return words;
}

bool vic_next_property(char **text, const char **key, char **value) {
    static const char opening[] = "\"'{[", closing[] = "\"'}]";
    char *start = *text + strspn(*text, VIC_BLANKS ",");
    if (!*start)
        return false;
    char *end = start + strcspn(start, VIC_BLANKS ",="), *next = end + strspn(end, VIC_BLANKS);
    *key = start;
    *value = end;
    if (*next == '=') {
        *end = '\0';
        next += 1 + strspn(next + 1, VIC_BLANKS);
        const char *quote = *next ? strchr(opening, *next) : NULL;
        *value = next + (quote != NULL);
        end = quote ? strchrnul(*value, closing[quote - opening])
                    : next + strcspn(next, VIC_BLANKS ",");
        /* A unit may stand apart from its number. */
        char *unit = end + strspn(end, VIC_BLANKS);
        if (!quote && vic_find_name(unit, (const char *[]){"Hz", "kHz", "MHz", "GHz", NULL}) >= 0)
            end = unit + vic_name_length(unit);
    }
    *text = end + (*end != '\0');
    *end = '\0';
    return true;
}

bool vic_read_coordinates(const char *name, vic_coordinates *coordinates) {
    static const struct {
        const char *name;
        vic_coordinates coordinates;
    } known[] = {
        {"image", VIC_COORDINATES_OF_IMAGE},    {"physical", VIC_COORDINATES_OF_IMAGE},
        {"wcs", VIC_COORDINATES_OF_IMAGE},      {"J2000", VIC_COORDINATES_J2000},
        {"FK5", VIC_COORDINATES_J2000},         {"ICRS", VIC_COORDINATES_J2000},
        {"B1950", VIC_COORDINATES_B1950},       {"FK4", VIC_COORDINATES_B1950},
        {"galactic", VIC_COORDINATES_GALACTIC}, {"ecliptic", VIC_COORDINATES_ECLIPTIC},
    };
    for (size_t i = 0; i < VIC_COUNT(known); i++)
        if (vic_starts_with_name(name, known[i].name)) {
            *coordinates = known[i].coordinates;
            return true;
        }
    return false;
}

bool vic_read_number(const char *word, double *number, const char **unit) {
    size_t length = strspn(word, "+-.0123456789");
    if (length && tolower((unsigned char)word[length]) == 'e')
        length += 1 + strspn(word + length + 1, "+-0123456789");
    char digits[64];
    vic_quantity quantity;
    if (snprintf(digits, sizeof digits, "%.*s", (int)VIC_MIN(length, sizeof digits), word) >=
            (int)sizeof digits ||
        !vic_parse_quantity(digits, &quantity))
        return false;
    *number = quantity.value;
    *unit = word + length + strspn(word + length, VIC_BLANKS);
    return true;
}

static bool read_extent(const char *word, vic_bare_number bare, vic_extent *extent) {
    static const char *const pixels[] = {"pix", "pixel", "pixels", "px", "p", "i", NULL};
    double number;
    const char *unit;
    vic_quantity quantity;
    if (!vic_read_number(word, &number, &unit) || fabs(number) > LARGEST_EXTENT)
        return false;
    const char *name = unit[vic_name_length(unit)] ? "" : unit;
    if (vic_find_name(name, pixels) >= 0 || (!*unit && bare == VIC_BARE_IS_PIXELS))
        *extent = (vic_extent){number, true};
    else if (vic_starts_with_name(name, "d") || (!*unit && bare == VIC_BARE_IS_DEGREES))
        *extent = (vic_extent){number * VIC_DEGREE, false};
    else if (strcmp(unit, "r") == 0)
        *extent = (vic_extent){number, false};
    else if (vic_parse_quantity(word, &quantity) && quantity.dimension == VIC_ANGLE)
        *extent = (vic_extent){quantity.value, false};
    else
        return false;
    return true;
}

vic_status vic_read_size(const char *word, vic_bare_number bare, vic_extent *size,
                         vic_error *error) {
    if (!read_extent(word, bare, size) || size->value < 0)
        return VIC_BAD_REGION("'%.80s' is not a size with its unit, such as 5arcsec", word);
    return VIC_OK;
}

vic_status vic_read_turn(const char *word, double *radians, vic_error *error) {
    vic_extent turn;
    if (!read_extent(word, VIC_BARE_IS_DEGREES, &turn) || turn.is_pixels)
        return VIC_BAD_REGION("'%.80s' is not an angle, such as 30deg", word);
    *radians = turn.value;
    return VIC_OK;
}

vic_status vic_read_position(char *const *words, vic_coordinates coordinates, vic_bare_number bare,
                             vic_position *position, vic_error *error) {
    bool is_equatorial = coordinates <= VIC_COORDINATES_B1950;
    vic_extent *axes[] = {&position->x, &position->y};
    *position = (vic_position){0};
    for (int axis = 0; axis < 2; axis++)
        if (!read_extent(words[axis], bare, axes[axis]) &&
            !vic_parse_sexagesimal(words[axis], is_equatorial && axis == 0, &axes[axis]->value))
            return VIC_BAD_REGION("'%.80s' is not a coordinate with its unit, such as 12:30:49.4, "
                                  "187.7deg or 64pix",
                                  words[axis]);
    if (position->x.is_pixels != position->y.is_pixels)
        return VIC_BAD_REGION("the position %.80s, %.80s mixes pixels and angles", words[0],
                              words[1]);
    if (!position->y.is_pixels && fabs(position->y.value) > M_PI_2 * (1 + 1e-9))
        return VIC_BAD_REGION("the latitude %.80s is beyond the pole", words[1]);
    return VIC_OK;
}
