/* Text as people type, paste and save it. */
#ifndef VIC_BASE_TEXT_H
#define VIC_BASE_TEXT_H

#include <stddef.h>

#include "base/error.h"

/* A copy of UTF-8 text without byte-order marks, and with ASCII in place of the spaces, dashes,
   quotes and primes that word processors and web pages leave. The caller frees it. NULL without
   memory. */
char *vic_plain_text(const char *text);

/* All of a file of at most `most_mebibytes`, with a NUL after it; the caller frees it, whatever
   happens. `kind` is for messages, such as "a region file". */
vic_status vic_read_text_file(const char *path, const char *kind, size_t most_mebibytes,
                              char **text, vic_error *error);

#endif
