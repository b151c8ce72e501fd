/* What a plane's result has beside its pixels, as a stream of bytes, to another rank or a later
   run. Each thing is carried by one function that both sides call. */
#ifndef VIC_PRODUCTS_CARRY_H
#define VIC_PRODUCTS_CARRY_H

#include "plugin/products/results.h"

typedef struct {
    void (*move)(void *context, void *bytes, size_t size); /* sends the bytes, or fills them */
    void *context;
    bool is_sending;
} vic_carrier;

/* `*text` may be NULL, and is so for the receiver, who frees it. */
vic_status vic_carry_text(vic_carrier carrier, char **text, vic_error *error);

/* The receiver's plane is empty. */
vic_status vic_carry_plane(vic_carrier carrier, vic_results *results, int plane, vic_error *error);

#endif
