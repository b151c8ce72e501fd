/* The flags of a UVFITS file's FG table. As in AIPS, only its highest version counts. */
#ifndef VIC_FITS_IO_UVFITS_FLAGS_H
#define VIC_FITS_IO_UVFITS_FLAGS_H

#include "fits_io/uvfits_antennas.h"

typedef struct vic_uvfits_flags vic_uvfits_flags;

/* `*result` stays NULL if there are none. */
vic_status vic_uvfits_read_flags(fitsfile *file, const char *path, vic_uvfits_flags **result,
                                 vic_error *error);
void vic_uvfits_flags_free(vic_uvfits_flags *flags);
VIC_DEFINE_AUTO(vic_uvfits_flags)

/* What a flag may name a group by. */
typedef struct {
    int source, setup; /* 0 if the file does not say */
    vic_uvfits_baseline baseline;
    double day; /* since the start of the file's DATE-OBS */
} vic_uvfits_group;

/* Sets all of `is_flagged`, which is [IF][channel][correlation]. It is quickest on groups that come
   in the order of time. */
void vic_uvfits_flag_group(vic_uvfits_flags *flags, const vic_uvfits_group *group,
                           const vic_band *band, size_t if_count, bool *is_flagged);

#endif
