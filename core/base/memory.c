#include "base/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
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

size_t vic_physical_memory(void) {
    return (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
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
