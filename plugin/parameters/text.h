#ifndef VIC_PARAMETERS_TEXT_H
#define VIC_PARAMETERS_TEXT_H

/* Formats a new string, which the caller frees. NULL if memory runs out. */
char *vic_new_text(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
