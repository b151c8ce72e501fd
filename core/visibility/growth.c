#include "visibility/growth.h"

#include <stdlib.h>
#include <string.h>

/* The capacity is the next power of two, so it need not be stored. */
vic_status vic_make_room(void *pointer_to_array, size_t count, size_t size, vic_error *error) {
    if (count & (count - 1))
        return VIC_OK;
    void *array;
    memcpy(&array, pointer_to_array, sizeof array);
    if (!(array = reallocarray(array, count ? 2 * count : 1, size)))
        return VIC_OUT_OF_MEMORY(error);
    memcpy(pointer_to_array, &array, sizeof array);
    return VIC_OK;
}
