#include "selfcal/pulse.h"

#include <stdlib.h>
#include <string.h>

#include "base/statistics.h"
#include "selfcal/arithmetic.h"
#include "selfcal/average.h"
#include "visibility/copy.h"

/* What the array would see of the pixels alone. NULL if out of memory. */
static vic_visibilities *sharpened(const vic_visibilities *points, double width) {
    vic_visibilities *sharp = vic_copy_visibilities(points);
    if (!sharp)
        return NULL;
    for (size_t k = 0; k < sharp->row_count; k++) {
        double taper = exp(-pow(M_PI * width * vic_point_length(sharp, k), 2) / (4 * M_LN2));
        sharp->value[k] = vic_scaled(sharp->value[k], 1 / taper);
        sharp->weight[k] *= taper * taper;
    }
    sharp->weight_sum = vic_sum(sharp->weight, sharp->sample_count);
    return sharp;
}

static vic_status smooth(float *maps, int planes, vic_geometry geometry, double width,
                         vic_error *error) {
    size_t pixels = vic_pixel_count(geometry);
    vic_beam pulse = {width, width, 0};
    for (float *map = maps; map < maps + planes * pixels; map += pixels)
        VIC_TRY(vic_convolve_with_beam(pulse, geometry, map, map, error));
    vic_multiply(maps, planes * pixels, 1 / vic_beam_area(pulse, geometry));
    return VIC_OK;
}

static vic_status smooth_all(vic_images *images, double width, vic_error *error) {
    VIC_TRY(smooth(images->model, images->model_term_count, images->geometry, width, error));
    for (int k = 0; k < images->findings.map_count; k++) {
        vic_found_map *map = &images->findings.maps[k];
        if (strcmp(map->unit, "Jy/pixel") == 0)
            VIC_TRY(smooth(map->pixels, map->planes, images->geometry, width, error));
    }
    return VIC_OK;
}

static void hand_over(vic_images *from, vic_images *to) {
    to->findings = from->findings;
    from->findings = (vic_findings){0};
    free(to->mask);
    to->mask = vic_steal(&from->mask);
    to->std = from->std;
    to->samples = from->samples;
    to->sample_count = from->sample_count;
    to->outcome = from->outcome;
    to->outcome.noise *= to->thermal_noise / from->thermal_noise;
    to->seconds.deconvolution = from->seconds.deconvolution;
}

vic_status vic_attempt_pulsed(const vic_visibilities *points, double width,
                              const vic_imager_settings *settings, const vic_progress *progress,
                              vic_attempt *attempt, vic_error *error) {
    if (width == 0)
        return vic_attempt_images(points, settings, progress, attempt, error);
    VIC_AUTO_PTR(vic_visibilities) sharp = sharpened(points, width);
    if (!sharp)
        return VIC_OUT_OF_MEMORY(error);
    vic_imager_settings own = *settings;
    own.noise *= sqrt(points->weight_sum / sharp->weight_sum);
    VIC_AUTO_ATTEMPT inner = {0};
    VIC_TRY(vic_attempt_images(sharp, &own, progress, &inner, error));
    VIC_TRY(smooth_all(inner.images, width, error));

    /* The beam, the dirty image and the residual are those of the data as they are. */
    own.noise = settings->noise;
    own.deconvolver.run = NULL;
    own.start_model = inner.images->model;
    own.start_terms = inner.images->model_term_count;
    VIC_TRY(vic_attempt_images(points, &own, progress, attempt, error));
    hand_over(inner.images, attempt->images);
    memcpy(attempt->notes, inner.notes, sizeof attempt->notes);
    return VIC_OK;
}
