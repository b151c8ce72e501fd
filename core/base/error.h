/* Setting and passing on errors. The library never prints or exits. */
#ifndef VIC_BASE_ERROR_H
#define VIC_BASE_ERROR_H

#include "viclean/status.h"

/* Fills `error`; control characters in the message become spaces, so that it stays one line. */
void vic_set_error(vic_error *error, vic_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Sets the error and has `status` as its value: `return VIC_FAIL(error, VIC_BAD_INPUT, ...)`. */
#define VIC_FAIL(error, status, ...) (vic_set_error(error, status, __VA_ARGS__), (status))

#define VIC_OUT_OF_MEMORY(error) VIC_FAIL(error, VIC_TOO_LARGE, "out of memory")

/* Returns from the calling function if `call` fails. Pair it with VIC_AUTO (memory.h). */
#define VIC_TRY(call)               \
    do {                            \
        vic_status tried_ = (call); \
        if (tried_ != VIC_OK)       \
            return tried_;          \
    } while (0)

#endif
