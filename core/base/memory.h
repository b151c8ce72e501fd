/* Allocation, and release at the end of a scope. */
#ifndef VIC_BASE_MEMORY_H
#define VIC_BASE_MEMORY_H

#include <stddef.h>

#include "base/error.h"

/* Memory aligned to 64 bytes, released with free(). NULL if it cannot be had. */
void *vic_alloc(size_t count, size_t size);
void *vic_alloc_zeroed(size_t count, size_t size);

/* A copy in such memory. `array` may be NULL if `count` is 0. */
void *vic_copy_array(const void *array, size_t count, size_t size);
#define VIC_COPY(array, count) vic_copy_array(array, count, sizeof *(array))

/* The memory that this process may have, in bytes: the machine's, or less under a batch system's or
   a container's limit, or ulimit's. */
size_t vic_physical_memory(void);

/* Refuses a job whose peak, with the program's own, is more than that. The format names the job, as
   the subject of "needs". */
vic_status vic_require_memory(double bytes, vic_error *error, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#define VIC_NEW(type, count) ((type *)vic_alloc(count, sizeof(type)))
#define VIC_NEW_ZEROED(type, count) ((type *)vic_alloc_zeroed(count, sizeof(type)))

/* `VIC_AUTO float *x = VIC_NEW(...)` is freed when it goes out of scope. */
#define VIC_AUTO __attribute__((cleanup(vic_free_indirect)))
void vic_free_indirect(void *pointer_to_pointer);

/* After VIC_DEFINE_AUTO(T), `VIC_AUTO_PTR(T) x = ...` is given to T_free at the end of its scope.
   Every T_free accepts NULL. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a type cannot be put in parentheses */
#define VIC_DEFINE_AUTO(type)                                \
    static inline void type##_free_indirect(void *pointer) { \
        type##_free(*(type **)pointer);                      \
    }
#define VIC_AUTO_PTR(type) __attribute__((cleanup(type##_free_indirect))) type *
/* NOLINTEND(bugprone-macro-parentheses) */

/* Takes ownership out of an automatic pointer: `*result = vic_steal(&x)`. */
void *vic_steal(void *pointer_to_pointer);

#endif
