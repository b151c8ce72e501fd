#include "tests/support/simulated.h"

#include <complex.h>

#include "tests/support/testing.h"
#include "visibility/load.h"

vic_simulation_settings simulation_of(const char *array, const char *sky) {
    vic_simulation_settings settings = vic_default_simulation();
    settings.array = array;
    settings.sky_name = sky;
    return settings;
}

vic_visibilities *observe(vic_simulation_settings settings) {
    VIC_AUTO_PTR(vic_simulation) simulation = NULL;
    vic_visibilities *visibilities = NULL;
    assert_ok(vic_simulate(&settings, &simulation, &error));
    vic_source *source = &simulation->source;
    assert_ok(vic_load_visibilities(&source, 1, NULL, NULL, &visibilities, &error));
    return visibilities;
}

void move_sky(vic_visibilities *visibilities, double l, double m) {
    double n = sqrt(1 - l * l - m * m);
    for (size_t i = 0; i < visibilities->row_count; i++) {
        const vic_row *row = &visibilities->rows[i];
        const vic_channels *band = &visibilities->bands[row->band];
        double delay = row->uvw[0] * l + row->uvw[1] * m + row->uvw[2] * (n - 1);
        for (size_t c = 0; c < band->count; c++) {
            vic_complex *value = &visibilities->value[row->first + c];
            double complex moved =
                (value->re + I * value->im) * cexp(2 * M_PI * I * delay * band->per_metre[c]);
            *value = (vic_complex){creal(moved), cimag(moved)};
        }
    }
}
