/* One plane of a cube from the data's own channels, by tclean's rules. */
#ifndef VIC_VISIBILITY_REGRID_H
#define VIC_VISIBILITY_REGRID_H

#include "visibility/channel_store.h"
#include "visibility/request.h"

/* Nearest takes the channels centred in the plane as they are. Linear cuts the plane into as many
   equal pieces as it holds whole channels, and interpolates values and weights to the middle of
   each; a piece is flagged if either of its channels is. */
typedef struct {
    double low, high; /* Hz */
    vic_interpolation interpolation;
} vic_plane_band;

/* The most bytes that the plane's visibilities can come to. */
double vic_regridded_bytes(const vic_channel_store *store, vic_plane_band plane);

vic_status vic_regrid_plane(const vic_channel_store *store, vic_plane_band plane,
                            vic_part_sink sink, vic_error *error);

#endif
