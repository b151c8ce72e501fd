#include "visibility/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"

static const char *folder(void) {
    const char *chosen = getenv("TMPDIR");
    return chosen && *chosen ? chosen : "/var/tmp";
}

static vic_status refuse(vic_error *error) {
    return VIC_FAIL(error, VIC_CANNOT_WRITE,
                    "cannot keep visibilities in a scratch file in %s: %s; set TMPDIR to a folder "
                    "with room, or raise --max-memory",
                    folder(), strerror(errno));
}

void vic_scratch_release(vic_scratch *scratch) {
    if (scratch->is_open)
        close(scratch->file);
    *scratch = (vic_scratch){0};
}

vic_status vic_scratch_append(vic_scratch *scratch, const void *bytes, size_t count,
                              vic_error *error) {
    if (!scratch->is_open) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/viclean-XXXXXX", folder());
        if ((scratch->file = mkostemp(path, O_CLOEXEC)) < 0)
            return refuse(error);
        scratch->is_open = true;
        unlink(path);
    }
    if (!vic_write_at(scratch->file, bytes, count, scratch->size))
        return refuse(error);
    scratch->size += count;
    return VIC_OK;
}

vic_status vic_scratch_read(const vic_scratch *scratch, size_t offset, void *bytes, size_t count,
                            vic_error *error) {
    return vic_read_at(scratch->file, bytes, count, offset) ? VIC_OK : refuse(error);
}
