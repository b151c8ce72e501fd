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
static aperture aperture_of(const vic_beam_pattern *pattern, const vic_dataset_pointing *pointing) {
    double diameter = pointing->dish_diameter;
    /* Files that have been through UVFITS say 25 m, whatever the telescope. */
    if (strcasestr(pointing->telescope, "ALMA") || strcasecmp(pointing->telescope, "ACA") == 0) {
        bool is_small = pattern->airy == VIC_TCLEAN_MOSAIC_AIRY ? fabs(diameter - 12) >= 0.5
                                                                : fabs(diameter - 7) < 1;
        return (aperture){is_small ? 6.25 : 10.7, 0.75};
    }
    bool is_vla =
        strcasestr(pointing->telescope, "VLA") && (diameter == 0 || fabs(diameter - 25) < 1);
    if (is_vla)
        return (aperture){25, 2.36};
    return (aperture){diameter, pattern->airy == VIC_TRUE_AIRY ? 0 : diameter / 16};
}

vic_status vic_check_primary_beam(const vic_beam_pattern *pattern,
                                  const vic_dataset_pointing *pointing, vic_error *error) {
    if (pattern->pixels || aperture_of(pattern, pointing).outer > 0)
        return VIC_OK;
    return VIC_FAIL(error, VIC_BAD_INPUT,
                    "the data do not give the size of the dishes, so the primary beam is not "
                    "known: name an image of it with --pbimage");
}

bool vic_mistakes_dish(const vic_beam_pattern *pattern, const vic_dataset_pointing *pointing) {
    vic_beam_pattern right = {.airy = VIC_TRUE_AIRY};
    return !pattern->pixels &&
           aperture_of(pattern, pointing).outer != aperture_of(&right, pointing).outer;
}

double vic_primary_beam_reach(const vic_beam_pattern *pattern, const vic_dataset_pointing *pointing,
                              double frequency) {
    vic_geometry g = pattern->geometry;
    if (pattern->pixels)
        return fmax(g.nx * g.cell_x, g.ny * g.cell_y) / 2 * pattern->frequency / frequency;
    return SECOND_NULL * VIC_LIGHT_SPEED /
           (M_PI * aperture_of(pattern, pointing).outer * frequency);
}

static double disc_voltage(double x) {
    return x > 0 ? 2 * j1(x) / x : 1;
}

static void tabulate_airy(aperture dish, bool as_tclean, float *profile) {
    double ratio = dish.inner / dish.outer, blocked = ratio * ratio;
    for (int i = 0; i <= PROFILE_STEPS; i++) {
        double x = SECOND_NULL * i / PROFILE_STEPS;
        double voltage =
            (disc_voltage(x) - blocked * disc_voltage(as_tclean ? x / ratio : x * ratio)) /
            (1 - blocked);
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
        tabulate_airy(aperture_of(pattern, pointing), pattern->airy != VIC_TRUE_AIRY, profile);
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
