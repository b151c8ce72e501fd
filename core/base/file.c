#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* The last holder may have taken the name away between our opening and our locking. */
static bool still_names(const char *path, int file) {
    struct stat named, held;
    return stat(path, &named) == 0 && fstat(file, &held) == 0 && named.st_ino == held.st_ino;
}

int vic_claim_file(const char *path) {
    int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (file < 0)
        return -1;
    if ((flock(file, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) && still_names(path, file))
        return file;
    close(file);
    errno = EWOULDBLOCK;
    return -1;
}

bool vic_write_at(int file, const void *bytes, size_t size, size_t offset) {
    for (size_t done = 0; done < size;) {
        ssize_t put = pwrite(file, (const char *)bytes + done, size - done, (off_t)(offset + done));
        if (put < 0 && errno != EINTR)
            return false;
        done += put > 0 ? (size_t)put : 0;
    }
    return true;
}

bool vic_read_at(int file, void *bytes, size_t size, size_t offset) {
    for (size_t done = 0; done < size;) {
        errno = EIO; /* if the file ends */
        ssize_t got = pread(file, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got <= 0 && errno != EINTR)
            return false;
        done += got > 0 ? (size_t)got : 0;
    }
    return true;
}
