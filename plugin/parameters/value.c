#include "plugin/parameters/value.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "base/text.h"
#include "plugin/parameters/names.h"
#include "plugin/parameters/notations.h"
#include "plugin/parameters/text.h"

#define REFUSE(...) VIC_FAIL(error, VIC_BAD_PARAMETER, __VA_ARGS__)

static const char *const switch_words[] = {"false", "true", "no", "yes", "off", "on", "0",
                                           "1",     "f",    "t",  "n",   "y",   NULL};

static char *trim(char *text) {
    while (isspace((unsigned char)*text))
        text++;
    for (char *end = text + strlen(text); end > text && isspace((unsigned char)end[-1]);)
        *--end = '\0';
    return text;
}

/* Takes off a pair of enclosing marks, if it is one of `pairs`. */
static char *unwrap(char *text, const char *pairs) {
    size_t length = strlen(text);
    for (; *pairs && length >= 2; pairs += 2)
        if (text[0] == pairs[0] && text[length - 1] == pairs[1]) {
            text[length - 1] = '\0';
            return trim(text + 1);
        }
    return text;
}

/* Drops Python's brackets and quotes, and the comma after an argument. A quote that opens nothing
 * stays: 2" is an angle. */
static char *plain(char *text) {
    size_t length = strlen(text = trim(text));
    if (length > 1 && text[length - 1] == ',')
        text[length - 1] = '\0';
    text = unwrap(trim(text), "[]()");
    char quote = *text, *kept = text;
    if (quote != '\'' && quote != '"')
        return text;
    for (const char *c = text; *c; c++)
        if (*c != quote)
            *kept++ = *c;
    *kept = '\0';
    return unwrap(trim(text), "[]()");
}

static vic_status keep_text(const char *text, vic_setting *value, vic_error *error) {
    value->text = strdup(text);
    return value->text ? VIC_OK : VIC_OUT_OF_MEMORY(error);
}

static vic_status read_word(const vic_table_row *row, char *text, vic_setting *value,
                            vic_error *error) {
    bool is_switch = row->shown.type == VIC_TYPE_SWITCH;
    const char *const *words = is_switch ? switch_words : row->shown.choices;
    if (row == &vic_table[VIC_P_DATACOLUMN] && strcasecmp(strchrnul(text, '_'), "_DATA") == 0)
        *strchr(text, '_') = '\0';
    int found = vic_index_of(text, words);
    if (found < 0)
        return REFUSE("--%s must be %s, not '%.200s'", row->shown.name,
                      is_switch ? "true or false" : VIC_NAMES_TEXT(words), text);
    value->choice = is_switch ? found % 2 : found;
    return keep_text(words[value->choice], value, error);
}

static vic_status check_range(const vic_table_row *row, const char *text, vic_quantity number,
                              vic_error *error) {
    const char *name = row->shown.name;
    vic_range range = row->range;
    bool whole = row->shown.type == VIC_TYPE_INTEGER;
    if (number.value < range.low || (range.excludes_low && number.value == range.low))
        return REFUSE("--%s must be %s %s, not %s", name, range.excludes_low ? "above" : "at least",
                      VIC_QUANTITY_TEXT(range.low, range.low ? number.dimension : VIC_UNITLESS),
                      text);
    if (number.value > range.high && whole)
        return REFUSE("--%s must be at most %.0f, not %s", name, range.high, text);
    if (number.value > range.high)
        return REFUSE("--%s must be at most %s, not %s", name,
                      VIC_QUANTITY_TEXT(range.high, number.dimension), text);
    if (whole && number.value != floor(number.value))
        return REFUSE("--%s must be a whole number, not %s", name, text);
    if (row->even && fmod(number.value, 2) != 0)
        return REFUSE("--%s must be even, not %s: try %.0f", name, text, number.value + 1);
    return VIC_OK;
}

/* Lists are also typed as "512 256" and "512x256". */
static void mark_separators(const vic_table_row *row, char *text) {
    for (char *c = text + 1, last = *text; *c; c++) {
        bool before_number = c[1] && strchr("0123456789+-.", c[1]);
        bool is_times = tolower((unsigned char)*c) == 'x' && row->shown.type == VIC_TYPE_INTEGER;
        if (is_times || (isspace((unsigned char)*c) && before_number && last != ','))
            *c = ',';
        if (!isspace((unsigned char)*c))
            last = *c;
    }
}

static vic_status read_numbers(const vic_table_row *row, char *text, vic_setting *value,
                               vic_error *error) {
    size_t most = VIC_MAX(row->most_values, 1), length = 0;
    if (most > 1)
        mark_separators(row, text);
    value->text = malloc(strlen(text) + 1);
    if (!value->text)
        return VIC_OUT_OF_MEMORY(error);

    while (text && *text) {
        const char *item = trim(strsep(&text, ","));
        if (value->count == most)
            return most == 1
                       ? REFUSE("--%s takes one value, such as %s", row->shown.name, row->example)
                       : REFUSE("--%s takes at most %zu values", row->shown.name, most);
        vic_quantity *number = &value->numbers[value->count];
        if (!(row->read ? row->read(item, (int)value->count, number)
                        : vic_read_in_unit(item, row->shown.unit, number)))
            return REFUSE("--%s takes a value such as %s, not '%.200s'", row->shown.name,
                          row->example, item);
        VIC_TRY(check_range(row, item, *number, error));
        length += sprintf(value->text + length, "%s%s", value->count++ ? "," : "", item);
    }
    return VIC_OK;
}

/* The shell leaves the tilde of --mask=~/x.fits alone. NULL if memory runs out. */
static char *expand_home(const char *path) {
    const char *home = getenv("HOME");
    return home && strncmp(path, "~/", 2) == 0 ? vic_new_text("%s%s", home, path + 1)
                                               : strdup(path);
}

static vic_status list_paths(vic_setting *value, vic_error *error) {
    size_t size;
    free(vic_steal(&value->text));
    if (value->count == 1)
        return keep_text(value->paths[0], value, error);
    FILE *list = open_memstream(&value->text, &size);
    if (!list)
        return VIC_OUT_OF_MEMORY(error);
    for (size_t i = 0; i < value->count; i++)
        fprintf(list, "%s'%s'", i ? ", " : "[", value->paths[i]);
    fputc(']', list);
    return fclose(list) == 0 ? VIC_OK : VIC_OUT_OF_MEMORY(error);
}

static vic_status add_path(const char *path, vic_setting *value, vic_error *error) {
    char **paths = reallocarray(value->paths, value->count + 1, sizeof *paths);
    if (paths)
        value->paths = paths;
    if (!paths || !(paths[value->count] = expand_home(path)))
        return VIC_OUT_OF_MEMORY(error);
    value->count++;
    return list_paths(value, error);
}

/* Cuts the next entry off the inside of a list. Commas within quotes or brackets, as a region has
   them, belong to the entry. */
static char *next_entry(char **rest) {
    char *entry = trim(*rest), *c = entry;
    if (*c == '\'' || *c == '"')
        c = strchrnul(c + 1, *c);
    for (int depth = 0; *c && (*c != ',' || depth > 0); c++)
        depth += (*c == '[') - (*c == ']');
    *rest = *c ? c + 1 : NULL;
    *c = '\0';
    return unwrap(trim(entry), "''\"\"");
}

vic_status vic_add_paths(const char *text, vic_setting *value, vic_error *error) {
    if (!*text || !strchr("['\"", *text) || access(text, F_OK) == 0)
        return add_path(text, value, error);
    VIC_AUTO char *copy = vic_new_text("%s", text);
    if (!copy)
        return VIC_OUT_OF_MEMORY(error);
    for (char *rest = unwrap(trim(copy), "[]"); rest;) {
        const char *entry = next_entry(&rest);
        if (*entry)
            VIC_TRY(add_path(entry, value, error));
    }
    return VIC_OK;
}

/* A path is taken as it is, but for quotes around all of it. */
static vic_status read_path(char *text, vic_setting *value, vic_error *error) {
    if (access(text, F_OK) != 0)
        text = unwrap(text, "''\"\"");
    if (!*text || strcmp(text, "[]") == 0)
        return VIC_OK;
    value->text = expand_home(text);
    return value->text ? VIC_OK : VIC_OUT_OF_MEMORY(error);
}

vic_status vic_read_value(const vic_table_row *row, const char *text, vic_setting *value,
                          vic_error *error) {
    vic_parameter_type type = row->shown.type;
    if (!text || !*text)
        return VIC_OK;
    if (type == VIC_TYPE_PATHS)
        return vic_add_paths(text, value, error);
    VIC_AUTO char *copy = type == VIC_TYPE_PATH ? vic_new_text("%s", text) : vic_plain_text(text);
    if (!copy)
        return VIC_OUT_OF_MEMORY(error);
    if (type == VIC_TYPE_PATH)
        return read_path(copy, value, error);

    /* In tclean, ['0', '1'] is not '0,1', but a selection for each file. */
    if (type == VIC_TYPE_TEXT && *copy == '[' && (strstr(copy, "',") || strstr(copy, "\",")))
        return keep_text(copy, value, error);
    /* Around a time range, brackets are CASA's own. */
    if (row == &vic_table[VIC_P_TIMERANGE] && *copy == '[' && strchr(copy, '~'))
        return keep_text(copy, value, error);
    char *bare = plain(copy);
    if (!*bare)
        return VIC_OK;
    if (type == VIC_TYPE_TEXT)
        return keep_text(bare, value, error);
    if (type == VIC_TYPE_SWITCH || type == VIC_TYPE_CHOICE)
        return read_word(row, bare, value, error);
    return read_numbers(row, bare, value, error);
}

void vic_setting_clear(vic_setting *value) {
    for (size_t i = 0; value->paths && i < value->count; i++)
        free(value->paths[i]);
    free(value->paths);
    free(value->text);
    *value = (vic_setting){0};
}
