#ifndef VIC_DEVICE_VIEW_H
#define VIC_DEVICE_VIEW_H

#include <stddef.h>

/* Memory on a device. */
typedef struct vic_buffer vic_buffer;

/* Floats in a buffer: item k of a batch starts at offset + k * stride. With a stride of 0 all items
   share them. A view with a NULL buffer is absent. */
typedef struct {
    vic_buffer *buffer;
    size_t offset, stride;
} vic_view;

#define VIC_NO_VIEW ((vic_view){NULL, 0, 0})

/* The items from `first` on. */
static inline vic_view vic_view_from(vic_view view, int first) {
    return (vic_view){view.buffer, view.offset + first * view.stride, view.stride};
}

static inline vic_view vic_item_view(vic_view view, int item) {
    return (vic_view){view.buffer, view.offset + item * view.stride, 0};
}

#endif
