/* The visibilities that a caller of the C API holds in memory, by the names that stand for them. */
#ifndef VIC_MEMORY_HELD_H
#define VIC_MEMORY_HELD_H

#include "plugin/viclean.h"
#include "visibility/memory_source.h"

/* A list. NULL is the empty one. */
typedef struct vic_held vic_held;

/* Checks `table` and puts it first. Its arrays are borrowed. */
vic_status vic_hold(vic_held **held, const char *name, const vic_visibility_table *table,
                    vic_error *error);
void vic_held_free(vic_held *held);
VIC_DEFINE_AUTO(vic_held)

/* NULL if nothing has that name. */
const vic_visibility_arrays *vic_find_held(const vic_held *held, const char *name);

#endif
