/* The names of data sets. Slashes at the end of a path do not count. */
#ifndef VIC_COMMANDS_PATHS_H
#define VIC_COMMANDS_PATHS_H

#include <stdbool.h>

typedef enum {
    VIC_FORMAT_UNKNOWN,
    VIC_FORMAT_MS,
    VIC_FORMAT_UVFITS,
    VIC_FORMAT_GZIPPED,
} vic_named_format;

/* Positions in a path such as "folder/stem.uvfits.gz". */
typedef struct {
    int stem, extension, end;
    vic_named_format format; /* if unknown, the extension is empty */
} vic_path_parts;

vic_path_parts vic_split_path(const char *path);

#endif
