#include "imager/imager.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/statistics.h"
#include "calibrate/noise.h"
#include "calibrate/phase_check.h"
#include "imager/measurement.h"
#include "measure/coverage.h"

/* Gridding errors are kept below this share of the noise, whatever accuracy was asked for. */
#define TOLERATED_ERROR 0.1

/* A chi-squared, per value, that the user should hear of. */
#define POOR_FIT 3.0

/* The data under one set of weights. */
typedef struct {
    vic_measurement *measurement;
    vic_weights weights;
    float *psf; /* double size */
    double noise;
    double noise_power; /* what vic_residual_power gives for noise alone */
} weighted_data;

typedef struct {
    const vic_visibilities *visibilities;
    const vic_imager_settings *settings;
    const vic_progress *progress;
    size_t pixels;
    float *imaging_weights; /* NULL if they are the stored ones */
    weighted_data imaging, natural;
    const uint8_t *mask;
    uint8_t *sky_mask;
    vic_images *images;
} job;

static void end_job(job *j) {
    vic_measurement_free(j->imaging.measurement);
    free(j->imaging_weights);
    free(j->sky_mask);
    free(j->imaging.psf);
    free(j->natural.psf);
    vic_images_free(j->images);
}

void vic_images_free(vic_images *images) {
    if (!images)
        return;
    free(images->dirty);
    free(images->psf);
    free(images->residual);
    free(images->image);
    free(images->model);
    vic_findings_clear(&images->findings);
    free(images);
}

static vic_status check_memory(const job *j, vic_error *error) {
    const vic_imager_settings *s = j->settings;
    int samples = 0;
    double needed = (double)j->pixels * (60 + s->deconvolver.pixel_bytes) +
                    30.0 * (double)j->visibilities->sample_count;
    double present = (double)vic_physical_memory();
    if (needed > present)
        return VIC_FAIL(error, VIC_TOO_LARGE,
                        "%d x %d pixels%s need about %.0f GB of memory, and this machine has %.0f",
                        s->geometry.nx, s->geometry.ny, samples ? " and their samples" : "",
                        needed / 1e9, present / 1e9);
    return VIC_OK;
}

static vic_status measure_noise(job *j, vic_error *error) {
    const vic_visibilities *data = j->visibilities;
    double *scale = &j->images->variance_scale;
    if (j->settings->noise > 0)
        *scale = j->settings->noise * j->settings->noise * data->weight_sum;
    else
        VIC_TRY(vic_variance_scale(data, scale, error));
    j->natural.weights = (vic_weights){data->weight, data->weight_sum};
    j->natural.noise = sqrt(*scale / data->weight_sum);
    j->natural.noise_power = 2 * *scale * (double)data->usable_count;
    return VIC_OK;
}

static vic_status weigh(job *j, vic_error *error) {
    const vic_visibilities *data = j->visibilities;
    j->imaging = j->natural;
    if (vic_is_plain_natural(j->settings->weighting))
        return VIC_OK;
    float *weights = j->imaging_weights = VIC_NEW(float, data->sample_count);
    if (!weights)
        return VIC_OUT_OF_MEMORY(error);
    j->imaging.weights.values = weights;
    VIC_TRY(vic_imaging_weights(data, j->settings->geometry, j->settings->weighting, weights,
                                &j->imaging.weights.sum, error));
    double variance = 0;
    for (size_t i = 0; i < data->sample_count; i++)
        if (weights[i] > 0)
            variance += (double)weights[i] * (weights[i] / data->weight[i]);
    j->imaging.noise = sqrt(j->images->variance_scale * variance) / j->imaging.weights.sum;
    return VIC_OK;
}

static vic_status make_dirty_image(job *j, double accuracy, vic_error *error) {
    vic_measurement_free(vic_steal(&j->imaging.measurement));
    VIC_TRY(vic_measurement_create(j->visibilities, j->settings->geometry, accuracy,
                                   j->settings->device, &j->imaging.measurement, error));
    j->natural.measurement = j->imaging.measurement;
    VIC_TRY(vic_dirty_image(j->imaging.measurement, j->imaging.weights, j->images->dirty, error));
    if (isnan(vic_peak(j->images->dirty, j->pixels)))
        return VIC_FAIL(
            error, VIC_BAD_INPUT,
            "the visibilities or their weights are too large to image in single precision");
    return VIC_OK;
}

static vic_status make_accurate_dirty_image(job *j, vic_error *error) {
    double asked = j->settings->accuracy;
    VIC_TRY(make_dirty_image(j, asked, error));
    double enough = TOLERATED_ERROR * j->imaging.noise / vic_rms(j->images->dirty, j->pixels);
    enough = fmax(enough, VIC_BEST_ACCURACY);
    if (!j->settings->deconvolver.run || enough > asked / 2)
        return VIC_OK;
    return make_dirty_image(j, enough, error);
}

static vic_status make_psf(const job *j, weighted_data *data, vic_error *error) {
    data->psf = VIC_NEW(float, 4 * j->pixels);
    if (!data->psf)
        return VIC_OUT_OF_MEMORY(error);
    return vic_double_size_psf(data->measurement, data->weights, data->psf, error);
}

static float *copy_of(const float *image, size_t pixels) {
    float *copy = VIC_NEW(float, pixels);
    return copy ? memcpy(copy, image, pixels * sizeof *copy) : NULL;
}

static vic_status invert(job *j, vic_error *error) {
    vic_images *images = j->images;
    VIC_TRY(vic_advance(j->progress, "gridding", 0, error));
    VIC_TRY(weigh(j, error));
    images->dirty = VIC_NEW(float, j->pixels);
    if (!images->dirty)
        return VIC_OUT_OF_MEMORY(error);
    VIC_TRY(make_accurate_dirty_image(j, error));
    VIC_TRY(vic_advance(j->progress, "gridding", 0.6, error));
    VIC_TRY(make_psf(j, &j->imaging, error));
    images->beam = vic_fit_beam(j->imaging.psf, vic_doubled(images->geometry));
    images->thermal_noise = images->outcome.noise = j->imaging.noise;
    images->w_planes = vic_measurement_w_planes(j->imaging.measurement);
    images->residual = copy_of(images->dirty, j->pixels);
    images->model = VIC_NEW_ZEROED(float, j->pixels);
    if (!images->residual || !images->model)
        return VIC_OUT_OF_MEMORY(error);
    return vic_advance(j->progress, "gridding", 1, error);
}

static vic_status exact_residual(void *context, const float *model, float *residual,
                                 vic_error *error) {
    weighted_data *data = context;
    return vic_residual_image(data->measurement, data->weights, model, residual, error);
}

static vic_status exact_response(void *context, float *image, vic_error *error) {
    weighted_data *data = context;
    return vic_sky_response(data->measurement, data->weights, image, error);
}

static vic_status chi_squared(void *context, const float *model, double *value, vic_error *error) {
    weighted_data *data = context;
    VIC_TRY(vic_residual_power(data->measurement, model, value, error));
    *value /= data->noise_power;
    return VIC_OK;
}

/* The user's mask, less any pixels beyond the horizon, where there is no sky to find. */
static vic_status limit_to_sky(job *j, vic_error *error) {
    vic_geometry g = j->images->geometry;
    j->mask = j->settings->mask;
    if (hypot(g.nx * g.cell_x, g.ny * g.cell_y) / 2 < 1)
        return VIC_OK;
    j->sky_mask = VIC_NEW(uint8_t, j->pixels);
    if (!j->sky_mask)
        return VIC_OUT_OF_MEMORY(error);
    for (size_t y = 0, i = 0; y < (size_t)g.ny; y++)
        for (int x = 0; x < g.nx; x++, i++)
            j->sky_mask[i] = (!j->mask || j->mask[i]) &&
                             hypot((x - 0.5 * g.nx) * g.cell_x, (y - 0.5 * g.ny) * g.cell_y) < 1;
    j->mask = j->sky_mask;
    return VIC_OK;
}

static vic_problem pose_problem(const job *j, weighted_data *data) {
    vic_geometry g = j->images->geometry;
    vic_problem problem = {
        .geometry = g,
        .psf = data->psf,
        .beam = j->images->beam,
        .mask = j->mask,
        .noise = data->noise,
        .model = j->images->model,
        .residual = j->images->residual,
        .chi_squared = chi_squared,
        .context = data,
        .term_count = 1,
        .noise_is_known = j->settings->noise > 0,
        .is_signed = j->settings->is_signed,
        .value_count = 2.0 * (double)j->visibilities->usable_count,
        .visibilities = j->visibilities,
        .device = j->settings->device,
        .ranks = j->settings->ranks,
        .plane = j->settings->plane,
        .progress = j->progress,
    };
    if (j->images->w_planes) {
        double corner = hypot(g.nx * g.cell_x, g.ny * g.cell_y) / 2;
        problem.exact_residual = exact_residual;
        problem.exact_response = exact_response;
        problem.corner_phase_error =
            M_PI * corner * corner * vic_measure_coverage(j->visibilities).w_rms;
    }
    return problem;
}

static vic_status deconvolve(job *j, vic_error *error) {
    vic_images *images = j->images;
    const vic_deconvolver *method = &j->settings->deconvolver;
    VIC_TRY(limit_to_sky(j, error));
    bool started = j->settings->start_model;
    if (started) {
        memcpy(images->model, j->settings->start_model, j->pixels * sizeof(float));
        VIC_TRY(exact_residual(&j->imaging, images->model, images->residual, error));
    }
    if (!method->run)
        return VIC_OK;
    bool reweighs = j->imaging_weights && method->has_likelihood;
    weighted_data *data = reweighs ? &j->natural : &j->imaging;
    if (reweighs) {
        VIC_TRY(started
                    ? exact_residual(data, images->model, images->residual, error)
                    : vic_dirty_image(data->measurement, data->weights, images->residual, error));
        VIC_TRY(make_psf(j, data, error));
    }
    vic_problem problem = pose_problem(j, data);
    VIC_TRY(method->run(method->settings, &problem, &images->outcome, &images->findings, error));
    const vic_found_map *std = vic_find_map(&images->findings, "std"),
                        *samples = vic_find_map(&images->findings, "samples");
    images->std = std ? std->pixels : NULL;
    images->samples = samples ? samples->pixels : NULL;
    images->sample_count = samples ? samples->planes : 0;
    if (!reweighs)
        return VIC_OK;
    images->outcome.noise *= j->imaging.noise / j->natural.noise;
    return exact_residual(&j->imaging, images->model, images->residual, error);
}

static vic_status restore(job *j, vic_error *error) {
    vic_images *images = j->images;
    vic_geometry g = images->geometry;
    bool has_model = vic_peak(images->model, j->pixels) != 0;
    VIC_TRY(
        chi_squared(&j->imaging, has_model ? images->model : NULL, &images->chi_squared, error));
    images->major_cycles = vic_measurement_predictions(j->imaging.measurement);
    vic_measurement_free(vic_steal(&j->imaging.measurement));

    if (j->settings->deconvolver.run && images->chi_squared > POOR_FIT)
        vic_note(
            j->progress,
            "the model does not fit the visibilities to their noise (chi-squared %.3g a value): "
            "distrust faint features. Calibration errors and emission outside the field are the "
            "usual causes",
            images->chi_squared);
    images->flux = vic_sum(images->model, j->pixels);
    images->residual_rms = vic_robust_sigma(images->residual, j->pixels);

    images->psf = VIC_NEW(float, j->pixels);
    images->image = VIC_NEW_ZEROED(float, j->pixels);
    if (!images->psf || !images->image)
        return VIC_OUT_OF_MEMORY(error);
    for (size_t y = 0; y < (size_t)g.ny; y++)
        memcpy(images->psf + y * g.nx, j->imaging.psf + (y + g.ny / 2) * 2 * g.nx + g.nx / 2,
               g.nx * sizeof(float));
    if (has_model)
        VIC_TRY(vic_convolve_with_beam(images->beam, g, images->model, images->image, error));
    for (size_t i = 0; i < j->pixels; i++)
        images->image[i] += images->residual[i];
    return VIC_OK;
}

static vic_status timed(vic_status (*stage)(job *, vic_error *), job *j, double *seconds,
                        vic_error *error) {
    double began = vic_seconds();
    VIC_TRY(stage(j, error));
    *seconds = vic_seconds() - began;
    return VIC_OK;
}

vic_status vic_make_images(const vic_dataset *data, const vic_imager_settings *settings,
                           const vic_progress *progress, vic_images **images, vic_error *error) {
    const vic_visibilities *visibilities;
    VIC_TRY(vic_dataset_part(data, 0, &visibilities, error));
    __attribute__((cleanup(end_job))) job j = {.visibilities = visibilities,
                                               .settings = settings,
                                               .progress = progress,
                                               .pixels = vic_pixel_count(settings->geometry)};
    VIC_TRY(check_memory(&j, error));
    j.images = VIC_NEW_ZEROED(vic_images, 1);
    if (!j.images)
        return VIC_OUT_OF_MEMORY(error);
    j.images->geometry = settings->geometry;
    j.images->term_count = j.images->model_term_count = 1;
    j.images->reference_frequency = data->provenance.frequency;

    VIC_TRY(measure_noise(&j, error));
    if (settings->deconvolver.run && !settings->skip_phase_check)
        VIC_TRY(vic_check_phases(visibilities, j.images->variance_scale, error));
    VIC_TRY(timed(invert, &j, &j.images->seconds.gridding, error));
    VIC_TRY(timed(deconvolve, &j, &j.images->seconds.deconvolution, error));
    VIC_TRY(timed(restore, &j, &j.images->seconds.restoration, error));
    *images = vic_steal(&j.images);
    return VIC_OK;
}
