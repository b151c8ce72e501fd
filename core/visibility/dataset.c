#include "visibility/dataset.h"

#include <stdlib.h>
#include <string.h>

#include "visibility/assembly.h"

vic_status vic_dataset_of(const vic_visibilities *visibilities, vic_dataset **dataset,
                          vic_error *error) {
    VIC_AUTO_PTR(vic_dataset) made = VIC_NEW(vic_dataset, 1);
    if (!made)
        return VIC_OUT_OF_MEMORY(error);
    *made = (vic_dataset){.provenance = visibilities->provenance,
                          .lowest_frequency = INFINITY,
                          .pointing_count = 1,
                          .part_count = 1,
                          .ranks = VIC_ALONE,
                          .whole = visibilities};
    made->pointings = VIC_NEW_ZEROED(vic_dataset_pointing, 1);
    made->parts = VIC_NEW_ZEROED(vic_part, 1);
    if (!made->pointings || !made->parts)
        return VIC_OUT_OF_MEMORY(error);
    made->pointings->dish_diameter = visibilities->provenance.dish_diameter;
    memcpy(made->pointings->telescope, visibilities->provenance.telescope, VIC_NAME_SIZE);
    made->parts->sample_count = visibilities->sample_count;
    vic_count_part(made, visibilities);
    *dataset = vic_steal(&made);
    return VIC_OK;
}

void vic_dataset_free(vic_dataset *dataset) {
    if (!dataset)
        return;
    vic_shelf_free(dataset->shelf);
    free(dataset->pointings);
    free(dataset->parts);
    free(dataset);
}

vic_status vic_dataset_part(const vic_dataset *dataset, size_t index, const vic_visibilities **part,
                            vic_error *error) {
    *part = dataset->whole;
    return *part ? VIC_OK : vic_shelf_lend(dataset->shelf, index, part, error);
}
