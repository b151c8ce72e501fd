#include "base/progress.h"

#include <stdarg.h>
#include <stdio.h>

vic_status vic_advance(const vic_progress *progress, const char *stage, double fraction,
                       vic_error *error) {
    if (progress && progress->advance && !progress->advance(progress->context, stage, fraction))
        return VIC_FAIL(error, VIC_CANCELLED, "interrupted");
    return VIC_OK;
}

void vic_note(const vic_progress *progress, const char *format, ...) {
    if (!progress || !progress->note)
        return;
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    progress->note(progress->context, text);
}
