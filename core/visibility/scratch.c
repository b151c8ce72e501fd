#include "visibility/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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
    for (size_t done = 0; done < count;) {
        ssize_t written = pwrite(scratch->file, (const char *)bytes + done, count - done,
                                 (off_t)(scratch->size + done));
        if (written < 0 && errno != EINTR)
            return refuse(error);
        done += written > 0 ? (size_t)written : 0;
    }
    scratch->size += count;
    return VIC_OK;
}

vic_status vic_scratch_read(const vic_scratch *scratch, size_t offset, void *bytes, size_t count,
                            vic_error *error) {
    for (size_t done = 0; done < count;) {
        errno = EIO;
        ssize_t got =
            pread(scratch->file, (char *)bytes + done, count - done, (off_t)(offset + done));
        if (got <= 0 && errno != EINTR)
            return refuse(error);
        done += got > 0 ? (size_t)got : 0;
    }
    return VIC_OK;
}
