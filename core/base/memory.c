#include "base/memory.h"

#include "base/numbers.h"

#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    CACHE_LINE = 64,
    HUGE_PAGE = 2 << 20,
};

void *vic_alloc(size_t count, size_t size) {
    size_t bytes;
    void *memory;
    if (__builtin_mul_overflow(count, size, &bytes))
        return NULL;
    int huge = bytes >= 2 * (size_t)HUGE_PAGE;
    if (posix_memalign(&memory, huge ? HUGE_PAGE : CACHE_LINE, bytes ? bytes : 1))
        return NULL;
    /* Faulting in small pages takes longer than most passes over an image. */
    if (huge)
        madvise(memory, bytes / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    return memory;
}

void *vic_alloc_zeroed(size_t count, size_t size) {
    void *memory = vic_alloc(count, size);
    return memory ? memset(memory, 0, count * size) : NULL;
}

float *vic_copy_floats(const float *values, size_t count) {
    float *copy = VIC_NEW(float, count);
    return copy ? memcpy(copy, values, count * sizeof *copy) : NULL;
}

/* The least limit of a control group and those above it. `group` is used up. */
static size_t group_limit(const char *root, char *group, const char *name) {
    size_t least = SIZE_MAX;
    for (char *end = strchr(group, '\0'); end; end = strrchr(group, '/')) {
        *end = '\0';
        char path[PATH_MAX + 64], text[32];
        snprintf(path, sizeof path, "%s%s/%s", root, group, name);
        FILE *file = fopen(path, "re");
        size_t limit = file && fgets(text, sizeof text, file) ? strtoull(text, NULL, 10) : 0;
        least = limit ? VIC_MIN(least, limit) : least;
        if (file)
            fclose(file);
    }
    return least;
}

static size_t control_group_limit(void) {
    size_t least = SIZE_MAX;
    FILE *groups = fopen("/proc/self/cgroup", "re");
    char line[PATH_MAX];
    while (groups && fgets(line, sizeof line, groups)) {
        line[strcspn(line, "\n")] = '\0';
        char *first_version = strstr(line, ":memory:");
        size_t limit = SIZE_MAX;
        if (first_version)
            limit =
                group_limit("/sys/fs/cgroup/memory", first_version + 8, "memory.limit_in_bytes");
        else if (strncmp(line, "0::", 3) == 0)
            limit = group_limit("/sys/fs/cgroup", line + 3, "memory.max");
        least = VIC_MIN(least, limit);
    }
    if (groups)
        fclose(groups);
    return least;
}

size_t vic_physical_memory(void) {
    size_t bytes = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    size_t group = control_group_limit();
    struct rlimit space = {.rlim_cur = RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &space);
    return VIC_MIN(VIC_MIN(bytes, group), space.rlim_cur);
}

void *vic_steal(void *pointer_to_pointer) {
    void *pointer;
    memcpy(&pointer, pointer_to_pointer, sizeof pointer);
    memset(pointer_to_pointer, 0, sizeof pointer);
    return pointer;
}

void vic_free_indirect(void *pointer_to_pointer) {
    free(vic_steal(pointer_to_pointer));
}
