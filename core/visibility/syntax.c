#include "visibility/syntax.h"

#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define SPACES " \t\r\n"

enum {
    TERM_SIZE = 128,
};

bool vic_is_blank(const char *text) {
    return !text || !text[strspn(text, SPACES)];
}

char *vic_copy_text(const char *text) {
    return strdup(text);
}

char *vic_trim(char *text) {
    text += strspn(text, SPACES);
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    if (length >= 2 && strchr("\"'", text[0]) && text[length - 1] == text[0]) {
        text++;
        length -= 2;
    }
    text[length] = '\0';
    return text;
}

char *vic_next_term(char **rest, const char *separators) {
    for (char *term; (term = strsep(rest, separators));)
        if (!vic_is_blank(term))
            return vic_trim(term);
    return NULL;
}

bool vic_is_text_list(const char *text) {
    if (!text || *(text += strspn(text, SPACES)) != '[')
        return false;
    char opening = text[1 + strspn(text + 1, SPACES)];
    return opening == '\'' || opening == '"';
}

/* Moves `*rest` past the next item, which it finds. False at the end of the list. */
static bool next_item(const char **rest, const char **item, size_t *length) {
    const char *opening = *rest + strspn(*rest, SPACES "[,");
    const char *closing =
        *opening == '\'' || *opening == '"' ? strchr(opening + 1, *opening) : NULL;
    *rest = closing ? closing + 1 : opening;
    if (closing) {
        *item = opening + 1;
        *length = (size_t)(closing - *item);
    }
    return closing;
}

vic_status vic_text_for_file(const char *name, const char *text, size_t index, size_t count,
                             char **own, vic_error *error) {
    const char *chosen = text ? text : "", *rest = text, *item;
    size_t chosen_length = strlen(chosen), length, items = 0;
    if (vic_is_text_list(text)) {
        for (; next_item(&rest, &item, &length); items++)
            if (items == 0 || items == index) {
                chosen = item;
                chosen_length = length;
            }
        if (*rest != ']' || !vic_is_blank(rest + 1) || (items != count && items != 1))
            return VIC_FAIL(error, VIC_BAD_PARAMETER,
                            "%s %.200s is not a list of %zu quoted selections, one for each file",
                            name, text, count);
    }
    return (*own = strndup(chosen, chosen_length)) ? VIC_OK : VIC_OUT_OF_MEMORY(error);
}

static bool parse_bound(const char *text, vic_range *range) {
    bool below = *text++ == '<', included = *text == '=';
    vic_quantity bound;
    if (!vic_parse_quantity(text + included, &bound))
        return false;
    double end = included ? bound.value : nextafter(bound.value, below ? -INFINITY : INFINITY);
    *range = (vic_range){below ? -INFINITY : end, below ? end : INFINITY, bound.dimension};
    return true;
}

static bool parse_ends(const char *first, const char *last, vic_range *range) {
    vic_quantity low, high;
    if (!vic_parse_quantity(first, &low) || !vic_parse_quantity(last, &high))
        return false;
    if (low.dimension == VIC_UNITLESS) {
        char with_unit[2 * TERM_SIZE];
        snprintf(with_unit, sizeof with_unit, "%s%s", first,
                 last + strspn(last, SPACES "0123456789.+-eE"));
        if (!vic_parse_quantity(with_unit, &low))
            return false;
    }
    *range = (vic_range){low.value, high.value, high.dimension};
    return low.dimension == high.dimension && low.value <= high.value;
}

static bool parse_percentage(const char *middle, char *share, vic_range *range) {
    vic_quantity centre, percent;
    char *sign = strchr(share, '%');
    if (!sign || sign[1])
        return false;
    *sign = '\0';
    if (!vic_parse_quantity(middle, &centre) || !vic_parse_quantity(share, &percent))
        return false;
    double reach = centre.value * percent.value / 100;
    *range = (vic_range){centre.value - reach, centre.value + reach, centre.dimension};
    return percent.dimension == VIC_UNITLESS && reach > 0;
}

bool vic_parse_range(const char *text, vic_range *range) {
    char copy[TERM_SIZE];
    if (snprintf(copy, sizeof copy, "%s", text) >= TERM_SIZE)
        return false;
    char *first = vic_trim(copy);
    if (strcmp(first, "*") == 0) {
        *range = (vic_range){-INFINITY, INFINITY, VIC_UNITLESS};
        return true;
    }
    if (*first == '<' || *first == '>')
        return parse_bound(first, range);
    char *joint = first + strcspn(first, "~:"), kind = *joint;
    *joint = '\0';
    return kind == ':' ? parse_percentage(first, joint + 1, range)
                       : parse_ends(first, kind ? joint + 1 : first, range);
}

bool vic_is_index_range(vic_range range) {
    if (range.dimension != VIC_UNITLESS)
        return false;
    return isinf(range.low) || isinf(range.high) ||
           (range.low >= 0 && range.low == floor(range.low) && range.high == floor(range.high));
}

void vic_list_add(vic_list *list, const char *format, ...) {
    static const char more[] = "...";
    size_t length = strlen(list->text), room = sizeof list->text - length;
    if (length >= strlen(more) && strcmp(list->text + length - strlen(more), more) == 0)
        return;
    char item[sizeof list->text / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(item, sizeof item, format, arguments);
    va_end(arguments);
    bool fits = strlen(item) + sizeof ", , ..." <= room;
    snprintf(list->text + length, room, "%s%s", length ? ", " : "", fits ? item : more);
}
