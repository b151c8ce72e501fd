/* Selection of whole scans: --scan, --intent and --observation. */
#ifndef VIC_VISIBILITY_SCANS_H
#define VIC_VISIBILITY_SCANS_H

#include "visibility/source.h"

/* Lists the source's scans, unless that has been done. It may have none. */
vic_status vic_list_scans(vic_source *source, vic_error *error);

typedef enum {
    VIC_BY_SCAN,
    VIC_BY_INTENT,
    VIC_BY_OBSERVATION,
} vic_scan_key;

/* Lowers the flag of each listed scan that `text` does not select, and sets `*any` if it selects
   one. */
vic_status vic_select_scans(vic_scan_key key, const char *text, const vic_source *source,
                            bool *flags, bool *any, vic_error *error);

/* The error for a text that selects nothing, which lists what the source has. */
vic_status vic_refuse_scans(vic_scan_key key, const char *text, const vic_source *source,
                            vic_error *error);

#endif
