#include "plugin/products/staging.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define PRIVATE_FOLDER ".viclean-XXXXXX"

typedef struct entry {
    struct entry *next;
    char target[PATH_MAX], fresh[PATH_MAX], earlier[PATH_MAX];
    bool is_folder, is_retired;
    bool earlier_moved, fresh_moved;
} entry;

struct vic_staging {
    char parent[PATH_MAX]; /* with its slash; empty for the current folder */
    char base[PATH_MAX];
    char fresh[PATH_MAX], earlier[PATH_MAX]; /* the private folders; empty if not ours to remove */
    entry *entries;
};

static vic_status cannot_write(const char *path, vic_error *error) {
    return VIC_FAIL(error, VIC_CANNOT_WRITE, "cannot write %s: %s", path, strerror(errno));
}

static bool join(char path[PATH_MAX], const char *folder, const char *separator, const char *base,
                 const char *suffix) {
    errno = ENAMETOOLONG;
    return snprintf(path, PATH_MAX, "%s%s%s%s", folder, separator, base, suffix) < PATH_MAX;
}

static const char *parent_of(const vic_staging *staging) {
    return *staging->parent ? staging->parent : ".";
}

static bool make_private_folder(const vic_staging *staging, char path[PATH_MAX]) {
    if (join(path, staging->parent, "", PRIVATE_FOLDER, "") && mkdtemp(path))
        return true;
    *path = '\0';
    return false;
}

vic_status vic_staging_begin(const char *name, vic_staging **result, vic_error *error) {
    VIC_AUTO_PTR(vic_staging) staging = VIC_NEW_ZEROED(vic_staging, 1);
    if (!staging)
        return VIC_OUT_OF_MEMORY(error);
    if (!join(staging->parent, name, "", "", ""))
        return cannot_write(name, error);
    for (size_t end = strlen(name); end > 1 && name[end - 1] == '/'; end--)
        staging->parent[end - 1] = '\0';
    char *base = basename(staging->parent);
    if (!*base || strcmp(base, ".") == 0 || strcmp(base, "..") == 0)
        return VIC_FAIL(error, VIC_BAD_PARAMETER, "'%s' is not a name to write under", name);
    memcpy(staging->base, base, strlen(base));
    *base = '\0';

    if (!make_private_folder(staging, staging->fresh) ||
        !make_private_folder(staging, staging->earlier))
        return VIC_FAIL(error, VIC_CANNOT_WRITE, "cannot write %s in the folder %s: %s",
                        staging->base, parent_of(staging), strerror(errno));
    *result = vic_steal(&staging);
    return VIC_OK;
}

static vic_status check_target(const entry *item, vic_error *error) {
    struct stat about;
    if (stat(item->target, &about) != 0)
        return errno == ENOENT ? VIC_OK : cannot_write(item->target, error);
    if (item->is_folder ? S_ISDIR(about.st_mode) : S_ISREG(about.st_mode))
        return VIC_OK;
    return VIC_FAIL(error, VIC_CANNOT_WRITE, "cannot write %s: a %s is in the way", item->target,
                    S_ISDIR(about.st_mode)   ? "folder"
                    : S_ISREG(about.st_mode) ? "file"
                                             : "pipe or device");
}

vic_status vic_staging_add(vic_staging *staging, const char *suffix, bool is_folder,
                           const char **path, vic_error *error) {
    entry *item = VIC_NEW_ZEROED(entry, 1);
    if (!item)
        return VIC_OUT_OF_MEMORY(error);
    item->next = staging->entries;
    item->is_folder = is_folder;
    staging->entries = item;
    if (!join(item->target, staging->parent, "", staging->base, suffix) ||
        !join(item->fresh, staging->fresh, "/", staging->base, suffix) ||
        !join(item->earlier, staging->earlier, "/", staging->base, suffix))
        return cannot_write(staging->base, error);
    *path = item->fresh;
    return check_target(item, error);
}

vic_status vic_staging_retire(vic_staging *staging, const char *suffix, vic_error *error) {
    char target[PATH_MAX];
    struct stat about;
    bool is_folder = join(target, staging->parent, "", staging->base, suffix) &&
                     stat(target, &about) == 0 && S_ISDIR(about.st_mode);
    VIC_TRY(vic_staging_add(staging, suffix, is_folder, &(const char *){0}, error));
    staging->entries->is_retired = true;
    return VIC_OK;
}

static vic_status swap_in(entry *item, vic_error *error) {
    VIC_TRY(check_target(item, error));
    item->earlier_moved = rename(item->target, item->earlier) == 0;
    if (!item->earlier_moved && errno != ENOENT)
        return cannot_write(item->target, error);
    if (item->is_retired)
        return VIC_OK;
    item->fresh_moved = rename(item->fresh, item->target) == 0;
    return item->fresh_moved ? VIC_OK : cannot_write(item->target, error);
}

static void put_back(vic_staging *staging) {
    for (const entry *item = staging->entries; item; item = item->next) {
        if (item->fresh_moved)
            rename(item->target, item->fresh);
        if (item->earlier_moved && rename(item->earlier, item->target) != 0)
            *staging->earlier = '\0'; /* litter is better than loss */
    }
}

/* Keeps two runs on one name from mixing their files. A commit takes milliseconds, so a lock that
   is held for longer is some other program's, and is not waited for. */
static int lock_parent(const vic_staging *staging) {
    int folder = open(parent_of(staging), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (int attempt = 0; folder >= 0 && attempt < 1000; attempt++) {
        if (flock(folder, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
            break;
        usleep(2000);
    }
    return folder;
}

static void hide_private_folder(const vic_staging *staging, char *message) {
    const char *folder = basename(staging->fresh);
    size_t length = strlen(folder);
    for (char *at; (at = strstr(message, folder)) && at[length] == '/';)
        memmove(at, at + length + 1, strlen(at + length + 1) + 1);
}

vic_status vic_staging_commit(vic_staging *staging, vic_status written, vic_error *error) {
    if (written != VIC_OK) {
        hide_private_folder(staging, error->message);
        return written;
    }
    int lock = lock_parent(staging);
    vic_status status = VIC_OK;
    for (entry *item = staging->entries; item && status == VIC_OK; item = item->next)
        status = swap_in(item, error);
    if (status != VIC_OK)
        put_back(staging);
    if (lock >= 0)
        close(lock);
    return status;
}

static int remove_one(const char *path, const struct stat *about, int kind, struct FTW *walk) {
    (void)about, (void)kind, (void)walk;
    remove(path);
    return 0;
}

static void remove_folder(const char *path) {
    if (*path)
        nftw(path, remove_one, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

void vic_staging_free(vic_staging *staging) {
    if (!staging)
        return;
    remove_folder(staging->fresh);
    remove_folder(staging->earlier);
    for (entry *item = staging->entries, *next; item; item = next) {
        next = item->next;
        free(item);
    }
    free(staging);
}

bool vic_same_file(const char *path, const char *other) {
    struct stat a, b;
    return other && stat(path, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}
