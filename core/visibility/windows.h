/* Selection of spectral windows and their channels: --spw. */
#ifndef VIC_VISIBILITY_WINDOWS_H
#define VIC_VISIBILITY_WINDOWS_H

#include "visibility/source.h"

/* A band of any source, with a flag for each of its channels. */
typedef struct {
    const vic_band *band;
    bool *selected;
} vic_channel_mask;

bool vic_has_channels(const vic_channel_mask *mask);

/* Raises the flags, which start false, that `spw` selects; all of them if it is blank. Each of its
   terms must select something in some band. */
vic_status vic_select_channels(const char *spw, const vic_channel_mask *masks, size_t count,
                               vic_error *error);

#endif
