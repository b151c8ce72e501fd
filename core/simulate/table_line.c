#include "simulate/table_line.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/quantity.h"

#define BLANKS " \t"

/* How often `mark` stands outside quotes. */
static int count_unquoted(const char *text, char mark) {
    int count = 0;
    for (bool quoted = false; *text; text++) {
        quoted ^= *text == '"';
        count += !quoted && *text == mark;
    }
    return count;
}

static void cut_comment(char *text) {
    bool quoted = false;
    for (char *c = text; *c; c++) {
        quoted ^= *c == '"';
        if (!quoted && *c == '#' && c > text && isblank((unsigned char)c[-1]) &&
            !isdigit((unsigned char)c[1])) {
            *c = 0;
            return;
        }
    }
}

/* Commas between digits, in a line that blanks divide as well, are decimal commas. */
static bool commas_separate(const char *text) {
    int words = 0;
    for (const char *c = text + strspn(text, BLANKS); *c; c += strspn(c, BLANKS)) {
        size_t length = strcspn(c, BLANKS);
        const char *comma = memchr(c, ',', length);
        if (comma &&
            (comma == c || !isdigit((unsigned char)comma[-1]) || !isdigit((unsigned char)comma[1])))
            return true;
        words++;
        c += length;
    }
    return words < 3;
}

/* Tabs count as blanks where spaces also stand between numbers. */
static bool tabs_separate(const char *text) {
    for (const char *c = text; (c = strchr(c, ' ')); c++) {
        const char *next = c + strspn(c, " ");
        if (c > text && strchr("0123456789.", c[-1]) && *next && *next != '\t')
            return false;
    }
    return !strstr(text, "\t\t");
}

static char find_separator(const char *text) {
    for (const char *mark = ";|"; *mark; mark++)
        if (count_unquoted(text, *mark) >= 2)
            return *mark;
    if (count_unquoted(text, '\t') >= 2 && tabs_separate(text) && !strstr(text, ",\t"))
        return '\t';
    return count_unquoted(text, ',') >= 2 && commas_separate(text) ? ',' : ' ';
}

static char *trim(char *cell) {
    cell += strspn(cell, BLANKS "\"");
    size_t length = strlen(cell);
    while (length && strchr(BLANKS "\"", cell[length - 1]))
        cell[--length] = 0;
    return cell;
}

vic_table_line vic_split_line(char *text) {
    cut_comment(text);
    vic_table_line line = {.separator = find_separator(text)};
    bool by_blanks = line.separator == ' ';
    while (*text && line.count < VIC_MAX_CELLS) {
        char *start = text + (by_blanks ? strspn(text, BLANKS) : 0), *end = start;
        for (bool quoted = false; *end; end++) {
            quoted ^= *end == '"';
            if (!quoted && (*end == line.separator || (by_blanks && *end == '\t')))
                break;
        }
        text = *end ? end + 1 : end;
        *end = 0;
        line.cell[line.count++] = trim(start);
    }
    while (line.count && !*line.cell[line.count - 1])
        line.count--;
    return line;
}

bool vic_cell_number(const char *cell, double *number) {
    char text[64];
    if (snprintf(text, sizeof text, "%s", cell) >= (int)sizeof text || strpbrk(text, "xX"))
        return false;
    char *comma = strchr(text, ',');
    if (comma) {
        size_t sign = strspn(text, "+-"), before = comma - text - sign;
        if (strlen(comma + 1) == 3 && before <= 3 && text[sign] != '0')
            return false;
        *comma = '.';
    }
    vic_quantity quantity;
    if (!vic_parse_quantity(text, &quantity) || quantity.dimension != VIC_UNITLESS)
        return false;
    *number = quantity.value;
    return true;
}
