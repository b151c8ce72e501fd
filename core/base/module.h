/* Finding the modules that are opened at run time. */
#ifndef VIC_BASE_MODULE_H
#define VIC_BASE_MODULE_H

#include <limits.h>
#include <stdbool.h>

/* Looks beside the program or library, and where it was installed; never in the current folder. */
bool vic_find_module(const char *file, char path[PATH_MAX]);

#endif
