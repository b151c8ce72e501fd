/* The visibilities of some sources, as the planes of an image: one for each channel of its spectral
   axis and each of its Stokes parameters. */
#ifndef VIC_VISIBILITY_PLANES_H
#define VIC_VISIBILITY_PLANES_H

#include "base/progress.h"
#include "visibility/dataset.h"
#include "visibility/request.h"

enum {
    VIC_MAX_PLANE_CHANNELS = 1 << 20,
};

/* Channel k is centred on start + k * width. With mfs there is one, from the lowest edge of the
   selected channels to the highest. */
typedef struct {
    size_t count;
    double start, width;   /* Hz; the width may be negative */
    char frame[9];         /* as FITS SPECSYS */
    double rest_frequency; /* Hz; the middle of the channels if neither request nor file has one */
} vic_spectral_axis;

typedef struct {
    /* Its field is the image's centre. Its frequency and bandwidth are those of the whole axis, and
       its time is that of the first selected row. */
    vic_provenance provenance;
    bool is_cube;
    vic_spectral_axis axis;
    int stokes_count;
    vic_correlation stokes[VIC_MAX_CORRELATIONS]; /* evenly spaced on a FITS STOKES axis */
} vic_plane_layout;

typedef struct vic_planes vic_planes;

/* Reads only as far as the first usable sample, and refuses a selection that has none. The sources
   and the request's texts must outlive the result, and nothing else may read the sources while it
   does. */
vic_status vic_planes_open(vic_source *const *sources, size_t source_count,
                           const vic_request *request, const vic_progress *progress,
                           vic_planes **planes, vic_error *error);
void vic_planes_free(vic_planes *planes);
VIC_DEFINE_AUTO(vic_planes)

const vic_plane_layout *vic_planes_layout(const vic_planes *planes);

/* Promises that vic_planes_read is asked only for every `step`th channel from `first`, so that less
   is kept. Call it before reading any. */
void vic_planes_take_turns(vic_planes *planes, size_t first, size_t step);

/* One plane, which may be empty (`usable_count` is 0); `stokes` indexes the layout's. The dataset
   owns all that it holds, and may outlive `planes`. A cube reads the files once for each Stokes
   parameter, at the first call for it; its planes may then be had in any order, again, and by
   several threads at once. With mfs this is vic_planes_read_all. */
vic_status vic_planes_read(vic_planes *planes, size_t channel, int stokes,
                           const vic_progress *progress, vic_dataset **dataset, vic_error *error);

/* All the selected channels in one dataset; of a cube, those that its axis covers. Each call reads
   the files. With several `ranks`, all call it, and each reads only its share of the rows. */
vic_status vic_planes_read_all(vic_planes *planes, int stokes, vic_ranks ranks,
                               const vic_progress *progress, vic_dataset **dataset,
                               vic_error *error);

#endif
