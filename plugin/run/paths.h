/* The names of data sets. Slashes at the end of a path do not count. */
#ifndef VIC_RUN_PATHS_H
#define VIC_RUN_PATHS_H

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

/* The start of the products' names: `given`, unless that is NULL or a folder ending in a slash,
   when it comes from the first input `file`. The caller frees it; NULL if memory runs out. */
char *vic_product_name(const char *given, const char *file);

#endif
