#include "plugin/products/private_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/numbers.h"

static const char *const part_names[] = {"fresh", "ready", "earlier"};

static bool fits(int length) {
    errno = ENAMETOOLONG;
    return length < PATH_MAX;
}

bool vic_private_path(const vic_private_folder *folder, vic_private_part part, const char *name,
                      char path[PATH_MAX]) {
    return fits(snprintf(path, PATH_MAX, "%s/%s/%s", folder->path, part_names[part], name));
}

static const char *part_path(const vic_private_folder *folder, vic_private_part part,
                             char path[PATH_MAX]) {
    return vic_private_path(folder, part, "", path) ? path : "";
}
#define PART_PATH(folder, part) part_path(folder, part, (char[PATH_MAX]){0})

static const char *owner_path(const vic_private_folder *folder, char path[PATH_MAX]) {
    return fits(snprintf(path, PATH_MAX, "%s/owner", folder->path)) ? path : "";
}
#define OWNER_PATH(folder) owner_path(folder, (char[PATH_MAX]){0})

static const char *this_machine(char name[HOST_NAME_MAX + 1]) {
    return gethostname(name, HOST_NAME_MAX + 1) == 0 ? name : "";
}
#define THIS_MACHINE this_machine((char[HOST_NAME_MAX + 1]){0})

static int remove_one(const char *path, const struct stat *about, int kind, struct FTW *walk) {
    (void)about, (void)kind, (void)walk;
    remove(path);
    return 0;
}

/* In this order, what a kill leaves is never taken for files that should be moved. */
static void remove_folder(vic_private_folder *folder) {
    for (int part = VIC_EARLIER; part >= VIC_FRESH; part--)
        nftw(PART_PATH(folder, part), remove_one, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    unlink(OWNER_PATH(folder));
    close(folder->owner); /* NFS keeps a name for a file that is open */
    rmdir(folder->path);
}

static bool furnish(const vic_private_folder *folder) {
    const char *machine = THIS_MACHINE;
    return write(folder->owner, machine, strlen(machine)) >= 0 &&
           mkdir(PART_PATH(folder, VIC_FRESH), 0777) == 0 &&
           mkdir(PART_PATH(folder, VIC_EARLIER), 0777) == 0;
}

bool vic_make_private_folder(const char *parent, vic_private_folder *folder) {
    /* Until it is locked, another run may take it for abandoned. */
    for (int attempt = 0; attempt < 10; attempt++) {
        if (!fits(snprintf(folder->path, PATH_MAX, "%s" VIC_PRIVATE_NAME, parent)) ||
            !mkdtemp(folder->path))
            break;
        folder->owner = vic_claim_file(OWNER_PATH(folder));
        if (folder->owner >= 0 && furnish(folder))
            return true;
        int cause = errno;
        remove_folder(folder);
        errno = cause;
        if (cause != ENOENT && cause != EWOULDBLOCK)
            break;
    }
    *folder->path = '\0';
    return false;
}

static int is_entry(const struct dirent *entry) {
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

/* What another program has put under a name since then stays. */
static bool move_out(const vic_private_folder *folder, vic_private_part part, const char *name) {
    char from[PATH_MAX], to[PATH_MAX];
    int parent = (int)(basename(folder->path) - folder->path);
    return vic_private_path(folder, part, name, from) &&
           fits(snprintf(to, sizeof to, "%.*s%s", parent, folder->path, name)) &&
           (lstat(to, &(struct stat){0}) == 0 || rename(from, to) == 0);
}

/* Returns how many files there were, or -1 if one is left. */
static int settle(const vic_private_folder *folder) {
    vic_private_part part = access(PART_PATH(folder, VIC_READY), F_OK) ? VIC_EARLIER : VIC_READY;
    struct dirent **entries = NULL;
    int count = scandir(PART_PATH(folder, part), &entries, is_entry, NULL);
    bool is_settled = count >= 0 || errno == ENOENT;
    for (int i = 0; i < count; i++) {
        is_settled &= move_out(folder, part, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return is_settled ? VIC_MAX(count, 0) : -1;
}

void vic_close_private_folder(vic_private_folder *folder) {
    if (*folder->path && settle(folder) >= 0)
        remove_folder(folder);
    else if (*folder->path)
        close(folder->owner);
    *folder->path = '\0';
}

/* Runs hold it for milliseconds, so a lock that lasts is some other program's. */
int vic_lock_parent(const char *parent) {
    int folder = open(*parent ? parent : ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (int attempt = 0; folder >= 0 && attempt < 5000; attempt++) {
        if (flock(folder, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
            break;
        usleep(2000);
    }
    return folder;
}

/* Some cluster file systems do not show one machine's locks to another. */
static bool may_live_elsewhere(const vic_private_folder *folder) {
    char machine[HOST_NAME_MAX + 1] = "";
    struct stat about;
    return read(folder->owner, machine, HOST_NAME_MAX) > 0 && strcmp(machine, THIS_MACHINE) != 0 &&
           fstat(folder->owner, &about) == 0 && difftime(time(NULL), about.st_mtime) < 7 * VIC_DAY;
}

static void close_if_abandoned(vic_private_folder *folder) {
    struct stat about;
    if (lstat(folder->path, &about) != 0 || about.st_uid != geteuid())
        return;
    if (S_ISREG(about.st_mode) && about.st_size == 0) /* a scratch file, about to lose its name */
        unlink(folder->path);
    if (!S_ISDIR(about.st_mode) || rmdir(folder->path) == 0)
        return;
    folder->owner = open(OWNER_PATH(folder), O_RDWR | O_CLOEXEC);
    if (folder->owner < 0)
        return;
    int moved = flock(folder->owner, LOCK_EX | LOCK_NB) == 0 ? settle(folder) : -1;
    if (moved > 0 || (moved == 0 && !may_live_elsewhere(folder)))
        remove_folder(folder);
    else
        close(folder->owner);
}

static int is_private(const struct dirent *entry) {
    return strlen(entry->d_name) == strlen(VIC_PRIVATE_NAME) &&
           strncmp(entry->d_name, VIC_PRIVATE_NAME, strcspn(VIC_PRIVATE_NAME, "X")) == 0;
}

void vic_close_abandoned_folders(const char *parent, bool has_lock) {
    struct dirent **entries = NULL;
    int count = scandir(*parent ? parent : ".", &entries, is_private, NULL);
    int lock = count > 0 && !has_lock ? vic_lock_parent(parent) : -1;
    for (int i = 0; i < count; i++) {
        vic_private_folder folder;
        if (fits(snprintf(folder.path, PATH_MAX, "%s%s", parent, entries[i]->d_name)))
            close_if_abandoned(&folder);
        free(entries[i]);
    }
    free(entries);
    if (lock >= 0)
        close(lock);
}
