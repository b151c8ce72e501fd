/* How long work tells its caller what is happening. Called from the caller's own thread only. */
#ifndef VIC_BASE_PROGRESS_H
#define VIC_BASE_PROGRESS_H

#include <stdbool.h>

#include "base/error.h"

/* Either function may be NULL, and so may a pointer to the whole. */
typedef struct {
    /* `fraction` of `stage` is done, from 0 to 1. Returns false to cancel. */
    bool (*advance)(void *context, const char *stage, double fraction);
    /* One line that the user should see, such as a choice made on their behalf. */
    void (*note)(void *context, const char *text);
    void *context;
} vic_progress;

/* VIC_CANCELLED if the caller asks to stop. */
vic_status vic_advance(const vic_progress *progress, const char *stage, double fraction,
                       vic_error *error);

void vic_note(const vic_progress *progress, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
