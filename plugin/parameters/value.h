/* One parameter's value, read from text as people type it. */
#ifndef VIC_PARAMETERS_VALUE_H
#define VIC_PARAMETERS_VALUE_H

#include "base/error.h"
#include "clean/clean.h"
#include "plugin/parameters/table.h"

/* All zero is no value. */
typedef struct {
    char *text;   /* in its plain form; several paths are a Python list */
    size_t count; /* of numbers or paths */
    vic_quantity numbers[VIC_MAX_SCALES];
    char **paths;
    int choice; /* the position among the choices; for a switch, 0 or 1 */
} vic_setting;

/* Text that says nothing, such as "" or "[]", gives no value. `value` is all zero on entry, and
   the caller clears it whether or not this succeeds. */
vic_status vic_read_value(const vic_table_row *row, const char *text, vic_setting *value,
                          vic_error *error);

/* For VIC_TYPE_PATHS: adds a path, or those of a Python list. */
vic_status vic_add_paths(const char *text, vic_setting *value, vic_error *error);

void vic_setting_clear(vic_setting *value);

#endif
