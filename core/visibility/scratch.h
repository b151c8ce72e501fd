/* A file for what does not fit in memory. It is in $TMPDIR, or else /var/tmp, and has no name, so
   that nothing is left of it however the process ends. */
#ifndef VIC_VISIBILITY_SCRATCH_H
#define VIC_VISIBILITY_SCRATCH_H

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

/* Starts as zeros; the file is made by the first write. */
typedef struct {
    bool is_open;
    int file;
    size_t size;
} vic_scratch;

void vic_scratch_release(vic_scratch *scratch);

/* The bytes go to the offset that `size` had. */
vic_status vic_scratch_append(vic_scratch *scratch, const void *bytes, size_t count,
                              vic_error *error);

/* Several threads may read at once. */
vic_status vic_scratch_read(const vic_scratch *scratch, size_t offset, void *bytes, size_t count,
                            vic_error *error);

#endif
