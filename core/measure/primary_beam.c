#include "measure/primary_beam.h"

#include <string.h>

/* Of pi D sin(angle) / wavelength, for an open aperture. */
#define SECOND_NULL 7.0156

enum {
    PROFILE_STEPS = 1024
};

/* The evenly lit ring that has the dish's pattern, in metres. */
typedef struct {
    double outer, inner;
} aperture;

/* Feeds light the rim of a dish less than its middle. These are the apertures that CASA takes. */
static aperture aperture_of(const vic_dataset_pointing *pointing) {
    static const struct {
        const char *telescope;
        double diameter;
        aperture effective;
    } known[] = {
        {"ALMA", 12, {10.7, 0.75}},
        {"ALMA", 7, {6.25, 0.75}},
        {"ACA", 7, {6.25, 0.75}},
        {"VLA", 25, {25, 2.36}},
    };
    for (size_t i = 0; i < VIC_COUNT(known); i++)
        if (strcasestr(pointing->telescope, known[i].telescope) &&
            fabs(pointing->dish_diameter - known[i].diameter) < 1)
            return known[i].effective;
    return (aperture){pointing->dish_diameter, 0};
}

vic_status vic_check_primary_beam(const vic_beam_pattern *pattern,
                                  const vic_dataset_pointing *pointing, vic_error *error) {
    if (pattern->pixels || pointing->dish_diameter > 0)
        return VIC_OK;
    return VIC_FAIL(error, VIC_BAD_INPUT,
                    "the data do not give the size of the dishes, so the primary beam is not "
                    "known: name an image of it with --pbimage");
}

double vic_primary_beam_reach(const vic_beam_pattern *pattern, const vic_dataset_pointing *pointing,
                              double frequency) {
    vic_geometry g = pattern->geometry;
    if (pattern->pixels)
        return fmax(g.nx * g.cell_x, g.ny * g.cell_y) / 2 * pattern->frequency / frequency;
    return SECOND_NULL * VIC_LIGHT_SPEED / (M_PI * aperture_of(pointing).outer * frequency);
}

static double disc_voltage(double x) {
    return x > 0 ? 2 * j1(x) / x : 1;
}

static void tabulate_airy(aperture dish, float *profile) {
    double ratio = dish.inner / dish.outer, blocked = ratio * ratio;
    for (int i = 0; i <= PROFILE_STEPS; i++) {
        double x = SECOND_NULL * i / PROFILE_STEPS;
        double voltage = (disc_voltage(x) - blocked * disc_voltage(ratio * x)) / (1 - blocked);
        profile[i] = (float)(voltage * voltage);
    }
}

static float airy_at(const float *profile, double fraction_of_reach) {
    double place = fraction_of_reach * PROFILE_STEPS;
    if (!(place < PROFILE_STEPS))
        return 0;
    int below = (int)place;
    return profile[below] + (float)(place - below) * (profile[below + 1] - profile[below]);
}

static float image_at(const vic_beam_pattern *pattern, double l, double m) {
    vic_geometry g = pattern->geometry;
    double x = 0.5 * g.nx - l / g.cell_x, y = 0.5 * g.ny + m / g.cell_y;
    if (!(x >= 0 && y >= 0 && x <= g.nx - 1 && y <= g.ny - 1))
        return 0;
    int left = VIC_MIN((int)x, g.nx - 2), low = VIC_MIN((int)y, g.ny - 2);
    const float *p = pattern->pixels + (size_t)low * g.nx + left;
    double right = x - left, up = y - low;
    double value = (1 - up) * ((1 - right) * p[0] + right * p[1]) +
                   up * ((1 - right) * p[g.nx] + right * p[g.nx + 1]);
    return value > 0 ? (float)value : 0; /* blanked pixels too */
}

void vic_draw_primary_beam(const vic_beam_pattern *pattern, const vic_dataset_pointing *pointing,
                           double frequency, vic_geometry geometry, float *out) {
    float profile[PROFILE_STEPS + 1];
    if (!pattern->pixels)
        tabulate_airy(aperture_of(pointing), profile);
    double scale = pattern->pixels ? frequency / pattern->frequency
                                   : 1 / vic_primary_beam_reach(pattern, pointing, frequency);
#pragma omp parallel for
    for (int y = 0; y < geometry.ny; y++)
        for (int x = 0; x < geometry.nx; x++) {
            double l = scale * ((0.5 * geometry.nx - x) * geometry.cell_x - pointing->l);
            double m = scale * ((y - 0.5 * geometry.ny) * geometry.cell_y - pointing->m);
            out[(size_t)y * geometry.nx + x] =
                pattern->pixels ? image_at(pattern, l, m) : airy_at(profile, sqrt(l * l + m * m));
        }
}
