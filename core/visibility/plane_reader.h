/* What an open vic_planes holds, for the files of this folder that work on it. */
#ifndef VIC_VISIBILITY_PLANE_READER_H
#define VIC_VISIBILITY_PLANE_READER_H

#include <pthread.h>

#include "visibility/pass.h"
#include "visibility/planes.h"
#include "visibility/regrid.h"

struct vic_planes {
    vic_plane_layout layout;
    vic_request request;
    vic_observable products[VIC_MAX_CORRELATIONS];
    vic_intakes *intakes;
    size_t leader;
    vic_pointings *pointings;
    vic_errand errand; /* for the first product, and all channels */
    size_t first_channel, channel_count, channel_step;
    pthread_mutex_t reading;
    bool has_read;
    vic_channel_store *stores[VIC_MAX_CORRELATIONS];
};

/* Of `count` channels of a cube. Neighbouring planes get the very same edge. */
vic_plane_band vic_band_of_planes(const vic_planes *planes, size_t first, size_t count);

/* With mfs, it takes all the selected channels. */
vic_errand vic_errand_for_planes(const vic_planes *planes, int stokes, size_t first, size_t count);

#endif
