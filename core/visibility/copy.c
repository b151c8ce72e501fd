#include "visibility/copy.h"

#include <string.h>

static bool copy_bands(const vic_visibilities *data, vic_visibilities *copy) {
    copy->bands = VIC_NEW_ZEROED(vic_channels, data->band_count);
    copy->origins = data->origins ? VIC_NEW_ZEROED(vic_band_origin, data->band_count) : NULL;
    if (!copy->bands || (data->origins && !copy->origins))
        return false;
    copy->band_count = data->band_count;
    for (size_t b = 0; b < data->band_count; b++) {
        size_t count = copy->bands[b].count = data->bands[b].count;
        copy->bands[b].per_metre = VIC_COPY(data->bands[b].per_metre, count);
        if (data->origins) {
            copy->origins[b] = data->origins[b];
            copy->origins[b].width = VIC_COPY(data->origins[b].width, count);
        }
        if (!copy->bands[b].per_metre || (data->origins && !copy->origins[b].width))
            return false;
    }
    return true;
}

vic_visibilities *vic_visibilities_like(const vic_visibilities *data, size_t rows, size_t samples) {
    VIC_AUTO_PTR(vic_visibilities) copy = VIC_NEW(vic_visibilities, 1);
    if (!copy)
        return NULL;
    *copy = (vic_visibilities){.provenance = data->provenance,
                               .row_count = rows,
                               .sample_count = samples,
                               .hand_variance_scale = data->hand_variance_scale,
                               .station_count = data->station_count};
    copy->rows = VIC_NEW(vic_row, rows);
    copy->value = VIC_NEW(vic_complex, samples);
    copy->weight = VIC_NEW(float, samples);
    copy->stations = VIC_COPY(data->stations, data->station_count);
    bool is_whole = copy->rows && copy->value && copy->weight && copy->stations;
    return is_whole && copy_bands(data, copy) ? vic_steal(&copy) : NULL;
}

vic_visibilities *vic_copy_visibilities(const vic_visibilities *data) {
    vic_visibilities *copy = vic_visibilities_like(data, data->row_count, data->sample_count);
    if (!copy)
        return NULL;
    memcpy(copy->rows, data->rows, data->row_count * sizeof *data->rows);
    memcpy(copy->value, data->value, data->sample_count * sizeof *data->value);
    memcpy(copy->weight, data->weight, data->sample_count * sizeof *data->weight);
    copy->usable_count = data->usable_count;
    copy->weight_sum = data->weight_sum;
    return copy;
}
