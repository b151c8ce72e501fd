#include "plugin/products/journal.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/file.h"

#define FORMAT "viclean planes, format 1\n"
#define LOG "viclean-log"
#define PIXELS ".viclean-pixels"

struct vic_journal {
    char folder[PATH_MAX];
    int log; /* FORMAT, the job as an entry, and the other entries */
    size_t end;
    bool is_removed;
};

typedef struct {
    uint64_t size, checksum;
} entry_head;

static entry_head head_of(const void *bytes, size_t size) {
    return (entry_head){size, crc32_z(crc32_z(0, (const Bytef *)&size, sizeof size), bytes, size)};
}

static const char *path_in(const vic_journal *journal, const char *name, const char *ending,
                           char path[PATH_MAX]) {
    return snprintf(path, PATH_MAX, "%s/%s%s", journal->folder, name, ending) < PATH_MAX ? path
                                                                                         : "";
}
#define PATH_IN(journal, name, ending) path_in(journal, name, ending, (char[PATH_MAX]){0})

char *vic_journal_next(vic_journal *journal, size_t *size) {
    entry_head head;
    struct stat about;
    if (!vic_read_at(journal->log, &head, sizeof head, journal->end) ||
        fstat(journal->log, &about) != 0 || head.size > (uint64_t)about.st_size)
        return NULL;
    VIC_AUTO char *bytes = VIC_NEW(char, head.size);
    if (!bytes || !vic_read_at(journal->log, bytes, head.size, journal->end + sizeof head) ||
        head_of(bytes, head.size).checksum != head.checksum)
        return NULL;
    journal->end += sizeof head + head.size;
    *size = head.size;
    return vic_steal(&bytes);
}

bool vic_journal_add(vic_journal *journal, const void *bytes, size_t size) {
    entry_head head = head_of(bytes, size);
    bool is_added;
#pragma omp critical(vic_journal)
    {
        is_added = vic_write_at(journal->log, &head, sizeof head, journal->end) &&
                   vic_write_at(journal->log, bytes, size, journal->end + sizeof head);
        journal->end += is_added ? sizeof head + size : 0;
    }
    return is_added;
}

int vic_journal_pixels(const vic_journal *journal, const char *product) {
    return open(PATH_IN(journal, product, PIXELS), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
}

static int holds_pixels(const struct dirent *entry) {
    return fnmatch("*" PIXELS, entry->d_name, 0) == 0;
}

/* Returns whether there were any. */
static bool remove_pixels(const vic_journal *journal) {
    struct dirent **entries = NULL;
    int count = scandir(journal->folder, &entries, holds_pixels, NULL);
    for (int i = 0; i < count; i++) {
        unlink(PATH_IN(journal, entries[i]->d_name, ""));
        free(entries[i]);
    }
    free(entries);
    return count > 0;
}

static bool is_for(vic_journal *journal, const char *job) {
    char format[sizeof FORMAT] = "";
    size_t size = 0;
    journal->end = strlen(FORMAT);
    VIC_AUTO char *first = vic_journal_next(journal, &size);
    return vic_read_at(journal->log, format, strlen(FORMAT), 0) && strcmp(format, FORMAT) == 0 &&
           first && size == strlen(job) && memcmp(first, job, size) == 0;
}

static bool begin(vic_journal *journal, const char *job) {
    journal->end = strlen(FORMAT);
    return ftruncate(journal->log, 0) == 0 && vic_write_at(journal->log, FORMAT, journal->end, 0) &&
           vic_journal_add(journal, job, strlen(job));
}

vic_journal *vic_journal_open(const char *folder, const char *job, bool *was_anothers) {
    VIC_AUTO vic_journal *journal = VIC_NEW_ZEROED(vic_journal, 1);
    if (!journal || (mkdir(folder, 0777) != 0 && errno != EEXIST))
        return NULL;
    snprintf(journal->folder, sizeof journal->folder, "%s", folder);
    journal->log = vic_claim_file(PATH_IN(journal, LOG, ""));
    if (journal->log < 0)
        return NULL;
    if (is_for(journal, job))
        return vic_steal(&journal);
    *was_anothers = remove_pixels(journal);
    if (begin(journal, job))
        return vic_steal(&journal);
    int cause = errno;
    vic_journal_remove(journal);
    vic_journal_free(vic_steal(&journal));
    errno = cause;
    return NULL;
}

const char *vic_journal_folder(const vic_journal *journal) {
    return journal->folder;
}

void vic_journal_remove(vic_journal *journal) {
    if (journal->is_removed)
        return;
    remove_pixels(journal);
    unlink(PATH_IN(journal, LOG, ""));
    rmdir(journal->folder);
    journal->is_removed = true;
}

void vic_journal_free(vic_journal *journal) {
    if (!journal)
        return;
    close(journal->log);
    if (journal->is_removed) /* NFS keeps names for files that are open */
        rmdir(journal->folder);
    free(journal);
}
