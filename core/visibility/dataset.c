#include "visibility/dataset.h"

#include <stdlib.h>
#include <string.h>

vic_status vic_dataset_of(const vic_visibilities *visibilities, vic_dataset **dataset,
                          vic_error *error) {
    VIC_AUTO_PTR(vic_dataset) made = VIC_NEW(vic_dataset, 1);
    if (!made)
        return VIC_OUT_OF_MEMORY(error);
    *made = (vic_dataset){
        .provenance = visibilities->provenance,
        .lowest_frequency = INFINITY,
        .row_count = visibilities->row_count,
        .sample_count = visibilities->sample_count,
        .usable_count = visibilities->usable_count,
        .weight_sum = visibilities->weight_sum,
        .pointing_count = 1,
        .part_count = 1,
        .pointings = VIC_NEW_ZEROED(vic_dataset_pointing, 1),
                                    .parts = VIC_NEW_ZEROED(vic_part, 1), .ranks = VIC_ALONE,
                                                            .whole = visibilities};
    if (!made->pointings || !made->parts)
        return VIC_OUT_OF_MEMORY(error);
    made->pointings->dish_diameter = visibilities->provenance.dish_diameter;
    memcpy(made->pointings->telescope, visibilities->provenance.telescope, VIC_NAME_SIZE);
    made->parts->sample_count = visibilities->sample_count;
    for (size_t b = 0; b < visibilities->band_count; b++)
        for (size_t c = 0; c < visibilities->bands[b].count; c++) {
            double frequency = visibilities->bands[b].per_metre[c] * VIC_LIGHT_SPEED;
            made->lowest_frequency = fmin(made->lowest_frequency, frequency);
            made->highest_frequency = fmax(made->highest_frequency, frequency);
        }
    *dataset = vic_steal(&made);
    return VIC_OK;
}

void vic_dataset_free(vic_dataset *dataset) {
    if (!dataset)
        return;
    vic_visibilities_free(dataset->owned);
    free(dataset->pointings);
    free(dataset->parts);
    free(dataset);
}

vic_status vic_dataset_part(const vic_dataset *dataset, size_t index, const vic_visibilities **part,
                            vic_error *error) {
    (void)index, (void)error;
    *part = dataset->whole;
    return VIC_OK;
}
