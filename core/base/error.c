#include "base/error.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

void vic_set_error(vic_error *error, vic_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->status = status;
    for (char *c = error->message; *c; c++)
        if (iscntrl((unsigned char)*c))
            *c = ' ';
}
