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

void vic_cover_channels(const vic_visibilities *visibilities, double *lowest, double *highest) {
    for (size_t b = 0; b < visibilities->band_count; b++)
        for (size_t c = 0; c < visibilities->bands[b].count; c++) {
            double frequency = visibilities->bands[b].per_metre[c] * VIC_LIGHT_SPEED;
            *lowest = fmin(*lowest, frequency);
            *highest = fmax(*highest, frequency);
        }
}
