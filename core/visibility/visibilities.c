#include "visibility/visibilities.h"

#include <stdlib.h>

void vic_visibilities_free(vic_visibilities *visibilities) {
    if (!visibilities)
        return;
    for (size_t band = 0; band < visibilities->band_count; band++) {
        free(visibilities->bands[band].per_metre);
        if (visibilities->origins)
            free(visibilities->origins[band].width);
    }
    free(visibilities->origins);
    free(visibilities->stations);
    free(visibilities->bands);
    free(visibilities->rows);
    free(visibilities->value);
    free(visibilities->weight);
    free(visibilities);
}
