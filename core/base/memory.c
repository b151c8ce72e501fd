#include "base/memory.h"

#include "base/control_group.h"
#include "base/numbers.h"

#include <omp.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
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

void *vic_copy_array(const void *array, size_t count, size_t size) {
    void *copy = vic_alloc(count, size);
    return copy && count ? memcpy(copy, array, count * size) : copy;
}

static double soft_limit(int resource) {
    struct rlimit limit = {.rlim_cur = RLIM_INFINITY};
    getrlimit(resource, &limit);
    return (double)limit.rlim_cur;
}

typedef struct {
    double bytes;
    const char *source; /* goes before the size */
    bool counts_addresses;
} ceiling;

/* Found once, since a cube asks for each plane, and later the job's own reserves would count. */
static double group_bytes, addresses_without_data;

static void survey(void) {
    group_bytes = vic_group_bytes("");
    char text[256] = "", *at = text;
    FILE *file = fopen("/proc/self/statm", "re");
    if (file && fgets(text, sizeof text, file)) {
        double mapped = strtod(at, &at), resident = strtod(at, &at), of_files = strtod(at, &at);
        addresses_without_data = (mapped - resident + of_files) * (double)sysconf(_SC_PAGESIZE);
    }
    if (file)
        fclose(file);
}

static ceiling lowest_ceiling(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, survey);
    const ceiling all[] = {
        {(double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE), "this machine has",
         false},
        {group_bytes, "the container or batch job allows", false},
        {soft_limit(RLIMIT_DATA), "ulimit -d allows", false},
        {soft_limit(RLIMIT_AS), "ulimit -v leaves", true},
    };
    ceiling lowest = all[0];
    for (size_t i = 1; i < VIC_COUNT(all); i++)
        lowest = all[i].bytes < lowest.bytes ? all[i] : lowest;
    return lowest;
}

size_t vic_physical_memory(void) {
    return (size_t)lowest_ceiling().bytes;
}

vic_status vic_require_memory(double bytes, vic_error *error, const char *format, ...) {
    /* The program, and the picture's fonts, whose library crashes if it runs out. */
    const double own_bytes = 64e6, stack_bytes = 8 << 20;
    ceiling most = lowest_ceiling();
    bytes += own_bytes + (most.counts_addresses ? stack_bytes * omp_get_max_threads() : 0);
    double room = most.bytes - (most.counts_addresses ? addresses_without_data : 0);
    if (bytes <= room)
        return VIC_OK;
    char job[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(job, sizeof job, format, arguments);
    va_end(arguments);
    return VIC_FAIL(error, VIC_TOO_LARGE, "%s needs about %.2f GB of memory, and %s %.2f", job,
                    bytes / 1e9, most.source, room / 1e9);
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
