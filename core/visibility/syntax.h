/* The pieces that CASA's selection strings are made of, and lists for messages about them. */
#ifndef VIC_VISIBILITY_SYNTAX_H
#define VIC_VISIBILITY_SYNTAX_H

#include "base/error.h"
#include "base/quantity.h"

/* Both ends are included, and either may be infinite. */
typedef struct {
    double low, high;
    vic_dimension dimension;
} vic_range;

/* Reads "*", "A", "A~B", "<A", "<=A", ">A", ">=A" or "A:P%", where a unit after B also serves A.
   False if the text is anything else, or the range runs backwards. */
bool vic_parse_range(const char *text, vic_range *range);

static inline bool vic_in_range(vic_range range, double value) {
    return value >= range.low && value <= range.high;
}

/* Whether the range can be one of numbered things: no unit, no fraction and no minus sign. */
bool vic_is_index_range(vic_range range);

bool vic_is_blank(const char *text);

/* A copy for the functions below to cut up; the caller frees it. NULL without memory. Under
   VIC_AUTO a plain strdup looks like a leak to clang-tidy. */
char *vic_copy_text(const char *text);

/* Removes the spaces around `text`, and then a pair of quotes. */
char *vic_trim(char *text);

/* Cuts the next term off `*rest`, trimmed, and passes over empty ones. NULL after the last. */
char *vic_next_term(char **rest, const char *separators);

/* Whether `text` is a Python list of texts, such as "['0~3', '']". */
bool vic_is_text_list(const char *text);

/* A copy of the text for file `index` of `count`: its item of a list, or else all of `text`, which
   may be NULL. `name` is the parameter's, for the error. The caller frees the copy. */
vic_status vic_text_for_file(const char *name, const char *text, size_t index, size_t count,
                             char **own, vic_error *error);

/* Starts as zeros. Ends in "..." if there is too much. */
typedef struct {
    char text[400];
} vic_list;

void vic_list_add(vic_list *list, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
