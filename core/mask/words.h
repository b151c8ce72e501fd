/* The words that both formats of regions are made of. Private to this folder. */
#ifndef VIC_MASK_WORDS_H
#define VIC_MASK_WORDS_H

#include "mask/region.h"

#define VIC_BLANKS " \t\r\f\v"
#define VIC_BAD_REGION(...) VIC_FAIL(error, VIC_BAD_INPUT, __VA_ARGS__)

/* The length of the name that `text` starts with. */
size_t vic_name_length(const char *text);

/* Whether that name is `name`, in either case. */
bool vic_starts_with_name(const char *text, const char *name);

/* Its place in `names`, which end with NULL, or -1. */
int vic_find_name(const char *text, const char *const *names);

/* Cuts `text` at any of `marks` into trimmed words, less the empty ones. The caller frees the list,
   which is NULL if out of memory. */
char **vic_split_words(char *text, const char *marks, size_t *count);

/* Takes the next `key=value` off `text`; false at its end. The value may be in quotes, braces or
   brackets, which are dropped, and is empty if there is none. */
bool vic_next_property(char **text, const char **key, char **value);

/* False if the frame is not one that is known. */
bool vic_read_coordinates(const char *name, vic_coordinates *coordinates);

/* How a format takes numbers that have no unit. */
typedef enum {
    VIC_BARE_IS_REFUSED,
    VIC_BARE_IS_DEGREES,
    VIC_BARE_IS_PIXELS,
} vic_bare_number;

vic_status vic_read_size(const char *word, vic_bare_number bare, vic_extent *size,
                         vic_error *error);
/* Degrees, unless it says otherwise. */
vic_status vic_read_turn(const char *word, double *radians, vic_error *error);
/* From two words. Pixels are as written. */
vic_status vic_read_position(char *const *words, vic_coordinates coordinates, vic_bare_number bare,
                             vic_position *position, vic_error *error);

/* Splits a word into its number and what follows; false if it does not start with a finite one. */
bool vic_read_number(const char *word, double *number, const char **unit);

#endif
