#include "visibility/planes.h"

#include <stdlib.h>
#include <string.h>

#include "visibility/load.h"

struct vic_planes {
    vic_plane_layout layout;
    vic_source *const *sources;
    size_t source_count;
    vic_selection selection;
    vic_visibilities *first;
};

vic_status vic_planes_open(vic_source *const *sources, size_t source_count,
                           const vic_request *request, const vic_progress *progress,
                           vic_planes **planes, vic_error *error) {
    VIC_AUTO_PTR(vic_planes) made = VIC_NEW(vic_planes, 1);
    if (!made)
        return VIC_OUT_OF_MEMORY(error);
    *made = (vic_planes){
        .sources = sources, .source_count = source_count, .selection = request->selection};
    VIC_TRY(vic_load_visibilities(sources, source_count, &made->selection, progress, &made->first,
                                  error));
    vic_provenance from = made->first->provenance;
    made->layout = (vic_plane_layout){.provenance = from,
                                      .axis = {1, from.frequency, from.bandwidth, "", from.frequency},
                                      .stokes_count = 1};
    memcpy(made->layout.axis.frame, from.spectral_frame, sizeof from.spectral_frame);
    *planes = vic_steal(&made);
    return VIC_OK;
}

void vic_planes_free(vic_planes *planes) {
    if (planes)
        vic_visibilities_free(planes->first);
    free(planes);
}

const vic_plane_layout *vic_planes_layout(const vic_planes *planes) {
    return &planes->layout;
}

void vic_planes_restrict(vic_planes *planes, size_t first_channel, size_t channel_count) {
    (void)planes, (void)first_channel, (void)channel_count;
}

vic_status vic_planes_read(vic_planes *planes, size_t channel, int stokes,
                           const vic_progress *progress, vic_dataset **dataset, vic_error *error) {
    (void)channel;
    return vic_planes_read_all(planes, stokes, VIC_ALONE, progress, dataset, error);
}

vic_status vic_planes_read_all(vic_planes *planes, int stokes, vic_ranks ranks,
                               const vic_progress *progress, vic_dataset **dataset,
                               vic_error *error) {
    (void)stokes, (void)ranks;
    VIC_AUTO_PTR(vic_visibilities) read = vic_steal(&planes->first);
    if (!read)
        VIC_TRY(vic_load_visibilities(planes->sources, planes->source_count, &planes->selection,
                                      progress, &read, error));
    VIC_TRY(vic_dataset_of(read, dataset, error));
    (*dataset)->owned = vic_steal(&read);
    return VIC_OK;
}
