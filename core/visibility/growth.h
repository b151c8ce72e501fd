/* Arrays that grow an element at a time. */
#ifndef VIC_VISIBILITY_GROWTH_H
#define VIC_VISIBILITY_GROWTH_H

#include <stddef.h>

#include "base/error.h"

/* Makes room for element `count` of the array that `pointer_to_array` points to, which starts as
   NULL and grows only by these calls. */
vic_status vic_make_room(void *pointer_to_array, size_t count, size_t size, vic_error *error);

#endif
