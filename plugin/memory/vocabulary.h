/* Correlations and frames, as the C API spells them. */
#ifndef VIC_MEMORY_VOCABULARY_H
#define VIC_MEMORY_VOCABULARY_H

#include "visibility/source.h"

enum {
    VIC_CORRELATION_LIST_SIZE = 3 * VIC_MAX_CORRELATIONS
};

/* Such as "RR,LL". NULL is "I". */
vic_status vic_read_correlation_list(const char *text, vic_correlation list[VIC_MAX_CORRELATIONS],
                                     int *count, vic_error *error);

/* Returns `text`. */
const char *vic_write_correlation_list(const vic_correlation *list, int count,
                                       char text[VIC_CORRELATION_LIST_SIZE]);

/* The inverse of vic_frame_name. NULL is J2000. */
void vic_set_frame_by_name(vic_field *field, const char *name);

#endif
