#include "fits_io/file.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

/* Even CFITSIO's "diskfile" calls drop leading spaces and expand a leading tilde. */
static bool shield_path(const char *path, char shielded[FLEN_FILENAME]) {
    if (snprintf(shielded, FLEN_FILENAME, "%s%s", *path == '/' ? "" : "./", path) < FLEN_FILENAME)
        return true;
    errno = ENAMETOOLONG;
    return false;
}

static const char *status_text(int status, char text[FLEN_STATUS]) {
    fits_get_errstatus(status, text);
    fits_clear_errmsg();
    return text;
}

void fitsfile_free(fitsfile *file) {
    int status = 0;
    if (file)
        fits_close_file(file, &status);
}

/* CFITSIO unpacks a gzipped file in memory. Its last bytes give the size then, modulo 2^32. */
static vic_status check_unpacked_size(const char *path, off_t size, vic_error *error) {
    uint8_t magic[2] = {0};
    uint32_t unpacked = 0;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return VIC_OK;
    bool is_gzipped = vic_read_at(file, magic, sizeof magic, 0) && magic[0] == 0x1f &&
                      magic[1] == 0x8b && vic_read_at(file, &unpacked, 4, size - 4);
    close(file);
    /* Those of a file that is cut short are any bytes, but deflation packs at most so tightly. */
    double least = le32toh(unpacked) <= 1032.0 * (double)size ? le32toh(unpacked) : 0;
    return is_gzipped ? vic_require_memory(fmax(least, (double)size), error, "unpacking %s", path)
                      : VIC_OK;
}

vic_status vic_fits_open(const char *path, fitsfile **file, vic_error *error) {
    char shielded[FLEN_FILENAME], text[FLEN_STATUS];
    struct stat about;
    *file = NULL;
    /* Given a name that it cannot open, CFITSIO would go on to try NAME.gz and others. */
    if (stat(path, &about) != 0 || access(path, R_OK) != 0 || !shield_path(path, shielded))
        return VIC_FAIL(error, VIC_BAD_INPUT, "cannot read %s: %s", path, strerror(errno));
    if (!S_ISREG(about.st_mode))
        return VIC_FAIL(error, VIC_BAD_INPUT, "%s is a %s, not a FITS file", path,
                        S_ISDIR(about.st_mode) ? "folder" : "pipe or device");
    if (about.st_size == 0)
        return VIC_FAIL(error, VIC_BAD_INPUT, "%s is empty", path);
    VIC_TRY(check_unpacked_size(path, about.st_size, error));

    int status = 0;
    if (fits_open_diskfile(file, shielded, READONLY, &status))
        return VIC_FAIL(error, VIC_BAD_INPUT, "%s is not a FITS file, or is truncated (%s)", path,
                        status_text(status, text));
    return VIC_OK;
}

vic_status vic_fits_check_length(fitsfile *file, const char *path, vic_error *error) {
    LONGLONG end = 0;
    int status = 0;
    fits_get_hduaddrll(file, NULL, NULL, &end, &status);
    VIC_TRY(vic_fits_read_status(status, path, error));
    if (end < 0 || end > file->Fptr->filesize)
        return VIC_FAIL(error, VIC_BAD_INPUT,
                        "%s is truncated: it has %lld bytes where its header needs %lld", path,
                        file->Fptr->filesize, end);
    return VIC_OK;
}

vic_status vic_fits_read_status(int status, const char *path, vic_error *error) {
    char text[FLEN_STATUS];
    if (status == 0)
        return VIC_OK;
    if (status == MEMORY_ALLOCATION)
        return VIC_OUT_OF_MEMORY(error);
    return VIC_FAIL(error, VIC_BAD_INPUT, "%s is %s (%s)", path,
                    status == END_OF_FILE || status == READ_ERROR ? "truncated" : "damaged",
                    status_text(status, text));
}

static vic_status cannot_write(const char *path, const char *cause, vic_error *error) {
    return VIC_FAIL(error, VIC_CANNOT_WRITE, "cannot write %s: %s", path, cause);
}

vic_status vic_fits_create(const char *path, fitsfile **file, vic_error *error) {
    char shielded[FLEN_FILENAME];
    int status = 0;
    *file = NULL;
    errno = EEXIST; /* the one cause for which CFITSIO leaves it alone */
    if (!shield_path(path, shielded) || fits_create_diskfile(file, shielded, &status))
        return cannot_write(path, strerror(errno), error);
    return VIC_OK;
}

/* CFITSIO loses errno on its way back from a failed write, so the system is asked again. */
static const char *cause_of_write_error(const char *path) {
    static char block[1 << 16];
    int file = open(path, O_WRONLY | O_CLOEXEC);
    if (file < 0)
        return strerror(errno);
    int cause = vic_write_at(file, block, sizeof block, lseek(file, 0, SEEK_END)) ? 0 : errno;
    close(file);
    return cause ? strerror(cause) : "the disk was full for a moment, or has failed";
}

vic_status vic_fits_finish(fitsfile *file, int status, const char *path, vic_error *error) {
    fits_flush_file(file, &status);
    LONGLONG length = file->Fptr->logfilesize;
    fits_close_file(file, &status);

    /* CFITSIO does not report a failure to flush its last bytes. */
    struct stat about;
    if (status == 0 && (stat(path, &about) != 0 || about.st_size < length))
        status = WRITE_ERROR;
    if (status == 0)
        return VIC_OK;
    if (status == WRITE_ERROR || status == FILE_NOT_CLOSED || status == SEEK_ERROR)
        return cannot_write(path, cause_of_write_error(path), error);
    return cannot_write(path, status_text(status, (char[FLEN_STATUS]){0}), error);
}
