/* Sources outside the image, whose sidelobes cross it. A quick look at the residual over a wider
   field finds them; CLEAN then models a field that holds them, and its outer part is subtracted. */
#include "base/fft.h"
#include "base/statistics.h"
#include "clean/clean.h"
#include "measure/gridder/gridder.h"
#include "repair/remedies.h"
#include "repair/rewrite.h"

/* Pixels to the finest fringe: for the look, and at least for CLEAN. */
#define LOOK_SAMPLING 2.0
#define CLEAN_SAMPLING 3.0
/* A source stands this far above the look's rms, and above the highest peak within the image. */
#define SIGMAS 8.0
#define OVER_INSIDE 1.5
/* CLEAN's field reaches this far beyond the last pixel with half the highest peak. */
#define MARGIN 1.25
/* Beyond this fractional bandwidth, the primary beam gives outer sources a spectrum that shows. */
#define WIDE_BAND 0.1

enum {
    LOOK_WIDTH = 5, /* times the image's */
    LEAST_LOOK = 1024,
    MOST_SIDE = 4096,
    MOST_COMPONENTS = 100000,
};

static void subtract(void *context, vic_visibilities *part, const vic_complex *model) {
    (void)context;
    for (size_t i = 0; i < part->sample_count; i++) {
        part->value[i].re -= model[i].re;
        part->value[i].im -= model[i].im;
    }
}

static int side_for(double pixels) {
    return 2 * vic_fft_good_length((int)ceil(fmin(pixels, MOST_SIDE) / 2));
}

/* Naturally weighted, and with no deconvolver. */
static vic_imager_settings settings_on(const vic_misfit *misfit, vic_geometry geometry) {
    const vic_imager_settings *own = misfit->settings;
    return (vic_imager_settings){.geometry = geometry,
                                 .gridder = own->gridder,
                                 .accuracy = own->accuracy,
                                 .reference_frequency = own->reference_frequency,

                                 .is_signed = own->is_signed,
                                 .skip_phase_check = true,
                                 .device = own->device};
}

static bool fits_in_memory(const vic_imager_settings *settings) {
    return vic_imaging_bytes(settings) < 0.25 * (double)vic_physical_memory();
}

/* How far a pixel of `wide` is from the centre, along the worse axis, in halves of the image. */
static double distance(vic_geometry wide, size_t pixel, vic_geometry image) {
    size_t row = pixel / wide.nx;
    /* The image's pixels reach from -n / 2 to n / 2 - 1. */
    double x = ((double)(pixel % wide.nx) - 0.5 * wide.nx) * wide.cell_x / image.cell_x + 0.5;
    double y = ((double)row - 0.5 * wide.ny) * wide.cell_y / image.cell_y + 0.5;
    return 2 * fmax(fabs(x) / image.nx, fabs(y) / image.ny);
}

static float strength(float value, const vic_imager_settings *settings) {
    return settings->is_signed ? fabsf(value) : value;
}

/* The distance that holds the outer sources in `look`; 0 if there are none. */
static double reach_of_sources(const vic_images *look, const vic_imager_settings *settings) {
    vic_geometry image = settings->geometry;
    size_t pixels = vic_pixel_count(look->geometry);
    double peaks[2] = {0, 0}, reach = 0;
    for (size_t i = 0; i < pixels; i++) {
        double *peak = &peaks[distance(look->geometry, i, image) > 1];
        *peak = fmax(*peak, strength(look->dirty[i], settings));
    }
    double least = SIGMAS * look->residual_rms;
    if (peaks[1] <= fmax(least, OVER_INSIDE * peaks[0]))
        return 0;
    for (size_t i = 0; i < pixels; i++)
        if (strength(look->dirty[i], settings) > fmax(least, peaks[1] / 2))
            reach = fmax(reach, distance(look->geometry, i, image));
    return reach;
}

static vic_status look_around(const vic_misfit *misfit, double *reach, vic_error *error) {
    vic_geometry image = misfit->settings->geometry;
    double width = fmax(image.nx * image.cell_x, image.ny * image.cell_y);
    double cell = 1 / (LOOK_SAMPLING * misfit->longest_baseline);
    double wanted = fmax(LOOK_WIDTH * width / cell, LEAST_LOOK);
    /* The w-term makes a look at the whole sky dear. */
    int side = side_for(fmin(wanted, fmax(0.5, 2 * width) / cell));
    vic_imager_settings settings = settings_on(misfit, (vic_geometry){side, side, cell, cell});
    settings.accuracy = VIC_WORST_ACCURACY;
    if (side * cell < MARGIN * width || !fits_in_memory(&settings))
        return VIC_OK;
    VIC_AUTO_PTR(vic_dataset) residual = NULL;
    VIC_AUTO_PTR(vic_images) look = NULL;
    VIC_TRY(vic_rewrite(misfit->data, &misfit->sky, subtract, NULL, &residual, error));
    VIC_TRY(vic_make_images(residual, &settings, NULL, &look, error));
    *reach = reach_of_sources(look, misfit->settings);
    return VIC_OK;
}

static vic_geometry field_within(const vic_misfit *misfit, double reach) {
    vic_geometry image = misfit->settings->geometry;
    double cell = 1 / (CLEAN_SAMPLING * misfit->longest_baseline);
    return (vic_geometry){side_for(reach * image.nx * image.cell_x / cell),
                          side_for(reach * image.ny * image.cell_y / cell), cell, cell};
}

vic_status vic_subtract_outside(const vic_misfit *misfit, vic_dataset **repaired,
                                vic_error *error) {
    const vic_dataset *data = misfit->data;
    double reach = 0;
    if (misfit->settings->gridder != VIC_GRIDDER_MOSAIC) /* which holds all that its dishes saw */
        VIC_TRY(look_around(misfit, &reach, error));
    if (reach == 0)
        return VIC_OK;
    vic_clean_settings clean = {VIC_MULTISCALE, MOST_COMPONENTS, .gain = 0.1, .cyclefactor = 1};
    vic_imager_settings settings = settings_on(misfit, field_within(misfit, MARGIN * reach));
    settings.deconvolver = vic_clean_deconvolver(&clean);
    settings.term_count =
        1 + (vic_fractional_bandwidth(data->lowest_frequency, data->highest_frequency) > WIDE_BAND);
    if (!fits_in_memory(&settings))
        return VIC_OK;
    VIC_AUTO_PTR(vic_images) wide = NULL;
    vic_progress quiet = misfit->progress ? *misfit->progress : (vic_progress){0};
    quiet.note = NULL;
    VIC_TRY(vic_make_images(data, &settings, &quiet, &wide, error));
    size_t pixels = vic_pixel_count(wide->geometry);
    for (size_t i = 0; i < wide->model_term_count * pixels; i++)
        if (distance(wide->geometry, i % pixels, misfit->settings->geometry) <= 1)
            wide->model[i] = 0;
    double flux = vic_sum(wide->model, pixels);
    if (strength((float)flux, &settings) <= 0)
        return VIC_OK;
    vic_sky_model outer = {misfit->sky.optics, wide->model, wide->model_term_count, NULL};
    outer.optics.geometry = wide->geometry;
    vic_note(
        misfit->progress,
        "subtracted %.3g Jy of sources outside the image; one %.1f times as wide would hold them",
        flux, MARGIN * reach);
    return vic_rewrite(data, &outer, subtract, NULL, repaired, error);
}
