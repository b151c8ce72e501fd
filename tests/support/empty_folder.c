#include "tests/support/empty_folder.h"

#include <dirent.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static char home[PATH_MAX], folder_in_use[PATH_MAX];

int enter_empty_folder(void **state) {
    (void)state;
    const char *parent = getenv("TMPDIR");
    snprintf(folder_in_use, PATH_MAX, "%s/viclean-test-XXXXXX", parent ? parent : "/tmp");
    return !getcwd(home, PATH_MAX) || !mkdtemp(folder_in_use) || chdir(folder_in_use);
}

static int discard(const char *path, const struct stat *about, int kind, struct FTW *walk) {
    (void)about, (void)kind, (void)walk;
    return remove(path);
}

int leave_empty_folder(void **state) {
    (void)state;
    limit_file_size(0);
    return chdir(home) || nftw(folder_in_use, discard, 16, FTW_DEPTH | FTW_PHYS);
}

const char *folder_listing(const char *folder) {
    static char listing[4096];
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, alphasort), length = 0;
    if (count < 0)
        fail_now("cannot list %s", folder);
    *listing = '\0';
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0 && length < (int)sizeof listing)
            length += snprintf(listing + length, sizeof listing - length, "%s ", name);
        free(entries[i]);
    }
    free(entries);
    return listing;
}

void put_file(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    if (!file || fputs(text, file) < 0 || fclose(file) != 0)
        fail_now("cannot write %s", path);
}

char *file_contents(const char *path, size_t *size) {
    struct stat about;
    FILE *file = fopen(path, "r");
    if (!file || stat(path, &about) != 0)
        fail_now("cannot read %s", path);
    char *bytes = VIC_NEW_ZEROED(char, about.st_size + 1);
    assert_int_equal(fread(bytes, 1, about.st_size, file), about.st_size);
    fclose(file);
    if (size)
        *size = about.st_size;
    return bytes;
}

void limit_file_size(size_t bytes) {
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    limit.rlim_cur = bytes ? bytes : limit.rlim_max;
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &limit);
}
