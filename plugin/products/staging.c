#include "plugin/products/staging.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "plugin/products/private_folder.h"

typedef struct entry {
    struct entry *next;
    char target[PATH_MAX], fresh[PATH_MAX];
    bool is_folder, is_retired, is_in_place;
} entry;

struct vic_staging {
    char parent[PATH_MAX]; /* with its slash; empty for the current folder */
    char base[PATH_MAX];
    vic_private_folder folder;
    int lock;       /* of the parent; -1 if it is not held */
    entry *entries; /* the last added comes first */
};

static vic_status cannot_write(const char *path, vic_error *error) {
    return VIC_FAIL(error, VIC_CANNOT_WRITE, "cannot write %s: %s", path, strerror(errno));
}

static bool name_target(const vic_staging *staging, const char *suffix, char path[PATH_MAX]) {
    errno = ENAMETOOLONG;
    return snprintf(path, PATH_MAX, "%s%s%s", staging->parent, staging->base, suffix) < PATH_MAX;
}

void vic_recover_products(const char *name) {
    char parent[PATH_MAX];
    snprintf(parent, sizeof parent, "%.*s", (int)(basename(name) - name), name);
    vic_close_abandoned_folders(parent, false);
}

vic_status vic_staging_begin(const char *name, vic_staging **result, vic_error *error) {
    VIC_AUTO_PTR(vic_staging) staging = VIC_NEW_ZEROED(vic_staging, 1);
    if (!staging)
        return VIC_OUT_OF_MEMORY(error);
    staging->lock = -1;
    errno = ENAMETOOLONG;
    if (snprintf(staging->parent, PATH_MAX, "%s", name) >= PATH_MAX)
        return cannot_write(name, error);
    for (size_t end = strlen(name); end > 1 && name[end - 1] == '/'; end--)
        staging->parent[end - 1] = '\0';
    char *base = basename(staging->parent);
    if (!*base || strcmp(base, ".") == 0 || strcmp(base, "..") == 0)
        return VIC_FAIL(error, VIC_BAD_PARAMETER, "'%s' is not a name to write under", name);
    memcpy(staging->base, base, strlen(base));
    *base = '\0';

    vic_close_abandoned_folders(staging->parent, false);
    if (!vic_make_private_folder(staging->parent, &staging->folder))
        return VIC_FAIL(error, VIC_CANNOT_WRITE, "cannot write %s in the folder %s: %s",
                        staging->base, *staging->parent ? staging->parent : ".", strerror(errno));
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
    if (!name_target(staging, suffix, item->target) ||
        !vic_private_path(&staging->folder, VIC_FRESH, basename(item->target), item->fresh))
        return cannot_write(staging->base, error);
    *path = item->fresh;
    return check_target(item, error);
}

vic_status vic_staging_retire(vic_staging *staging, const char *suffix, vic_error *error) {
    char target[PATH_MAX];
    struct stat about;
    bool is_folder =
        name_target(staging, suffix, target) && stat(target, &about) == 0 && S_ISDIR(about.st_mode);
    VIC_TRY(vic_staging_add(staging, suffix, is_folder, &(const char *){0}, error));
    staging->entries->is_retired = true;
    return VIC_OK;
}

void vic_staging_hold(vic_staging *staging) {
    if (staging->lock >= 0)
        return;
    staging->lock = vic_lock_parent(staging->parent);
    vic_close_abandoned_folders(staging->parent, true);
}

static void let_go(vic_staging *staging) {
    if (staging->lock >= 0)
        close(staging->lock);
    staging->lock = -1;
}

static bool move_aside(const vic_staging *staging, const entry *item, vic_private_part part) {
    char path[PATH_MAX];
    return vic_private_path(&staging->folder, part, basename(item->target), path) &&
           rename(item->target, path) == 0;
}

static bool rename_part(const vic_staging *staging, vic_private_part from, vic_private_part to) {
    char old_path[PATH_MAX], new_path[PATH_MAX];
    return vic_private_path(&staging->folder, from, "", old_path) &&
           vic_private_path(&staging->folder, to, "", new_path) && rename(old_path, new_path) == 0;
}

static void reverse(entry **list) {
    entry *reversed = NULL;
    for (entry *item = *list, *next; item; reversed = item, item = next) {
        next = item->next;
        item->next = reversed;
    }
    *list = reversed;
}

/* All the earlier files leave before a new one comes, so a kill never leaves some of each. */
static vic_status swap_in(vic_staging *staging, vic_error *error) {
    for (int retired = 0; retired < 2; retired++)
        for (const entry *item = staging->entries; item; item = item->next) {
            if (item->is_retired != retired)
                continue;
            VIC_TRY(check_target(item, error));
            if (!move_aside(staging, item, VIC_EARLIER) && errno != ENOENT)
                return cannot_write(item->target, error);
        }
    if (!rename_part(staging, VIC_FRESH, VIC_READY))
        return cannot_write(staging->base, error);
    reverse(&staging->entries);
    for (entry *item = staging->entries; item; item = item->next) {
        char ready[PATH_MAX];
        if (item->is_retired)
            continue;
        item->is_in_place =
            vic_private_path(&staging->folder, VIC_READY, basename(item->target), ready) &&
            rename(ready, item->target) == 0;
        if (!item->is_in_place)
            return cannot_write(item->target, error);
    }
    return VIC_OK;
}

static void put_back(vic_staging *staging) {
    bool has_left = true;
    for (const entry *item = staging->entries; item; item = item->next)
        has_left &= !item->is_in_place || move_aside(staging, item, VIC_READY);
    if (has_left)
        rename_part(staging, VIC_READY, VIC_FRESH);
    vic_close_private_folder(&staging->folder);
}

static void hide_private_folder(const vic_staging *staging, char *message) {
    char fresh[PATH_MAX];
    if (!vic_private_path(&staging->folder, VIC_FRESH, "", fresh))
        return;
    const char *hidden = fresh + strlen(staging->parent);
    size_t length = strlen(hidden);
    for (char *at; (at = strstr(message, hidden));)
        memmove(at, at + length, strlen(at + length) + 1);
}

vic_status vic_staging_commit(vic_staging *staging, vic_status written, vic_error *error) {
    if (written != VIC_OK) {
        hide_private_folder(staging, error->message);
        return written;
    }
    vic_staging_hold(staging);
    vic_status status = swap_in(staging, error);
    if (status != VIC_OK)
        put_back(staging);
    let_go(staging);
    return status;
}

void vic_staging_free(vic_staging *staging) {
    if (!staging)
        return;
    let_go(staging);
    vic_close_private_folder(&staging->folder);
    for (entry *item = staging->entries, *next; item; item = next) {
        next = item->next;
        free(item);
    }
    free(staging);
}

vic_status vic_write_bytes(const char *path, const char *bytes, size_t size, const char *ending,
                           vic_error *error) {
    FILE *file = fopen(path, "we");
    bool written = file && fwrite(bytes, 1, size, file) == size && fputs(ending, file) >= 0;
    if (!file || fclose(file) != 0 || !written)
        return cannot_write(path, error);
    return VIC_OK;
}

bool vic_same_file(const char *path, const char *other) {
    struct stat a, b;
    return other && stat(path, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}
