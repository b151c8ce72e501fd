/* Finding commands, parameters and choices by name, however it is spelt. */
#ifndef VIC_PARAMETERS_NAMES_H
#define VIC_PARAMETERS_NAMES_H

#include "base/error.h"
#include "plugin/parameters/table.h"

/* Here and below, letter case does not matter, and an underscore is a hyphen. -1 if `name` is not
   in the list, which ends with NULL. */
int vic_index_of(const char *name, const char *const *names);

/* Such as "hogbom, clark or multiscale". Returns `text`. */
const char *vic_join_names(const char *const *names, char *text, size_t size);
#define VIC_NAMES_TEXT(names) vic_join_names(names, (char[128]){0}, 128)

vic_status vic_find_command_id(const char *name, vic_command_id *command, vic_error *error);
vic_status vic_find_parameter_id(vic_command_id command, const char *name,
                                 vic_parameter_id *parameter, vic_error *error);

#endif
