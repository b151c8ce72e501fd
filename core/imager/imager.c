#include "imager/imager.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/statistics.h"
#include "device/device.h"
#include "imager/plane_job.h"
#include "imager/restore.h"

/* A chi-squared, per value, that the user should hear of. */
#define POOR_FIT 3.0

static void end_job(vic_plane_job *j) {
    vic_weighted_data_clear(&j->imaging);
    vic_weighted_data_clear(&j->natural);
    vic_measurement_free(j->measurement);
    vic_weighter_free(j->own_weighter);
    free(j->observed);
    vic_images_free(j->images);
    vic_device_release_since(j->settings->device, j->device_mark);
}

void vic_images_free(vic_images *images) {
    if (!images)
        return;
    float *planes[] = {images->dirty,  images->psf,      images->residual,    images->image,
                       images->model,  images->alpha,    images->alpha_error, images->primary_beam,
                       images->weight, images->corrected};
    for (size_t i = 0; i < VIC_COUNT(planes); i++)
        free(planes[i]);
    free(images->mask);
    vic_findings_clear(&images->findings);
    free(images);
}

static int imaged_terms(const vic_imager_settings *settings) {
    return settings->deconvolver.follows_spectrum ? 1 : VIC_MAX(settings->term_count, 1);
}

double vic_imaging_bytes(const vic_imager_settings *settings) {
    int terms = imaged_terms(settings);
    size_t pixels = vic_pixel_count(settings->geometry);
    return (60.0 * terms + 32 * (terms - 1)) * (double)pixels +
           terms * vic_deconvolver_bytes(&settings->deconvolver, pixels);
}

static vic_status check_memory(const vic_plane_job *j, vic_error *error) {
    size_t held = 0;
    for (size_t index = 0; index < j->data->part_count; index++) {
        size_t count = j->data->parts[index].sample_count;
        held = j->data->is_streamed ? VIC_MAX(held, count) : held + count;
    }
    double rows_per_sample = (double)j->data->row_count / (double)j->data->sample_count;
    double needed = vic_imaging_bytes(j->settings) + (24 + 64 * rows_per_sample) * (double)held;
    return vic_require_memory(needed, error, "imaging %d x %d pixels in this way",
                              j->settings->geometry.nx, j->settings->geometry.ny);
}

static vic_status crop_psfs(vic_plane_job *j, vic_error *error) {
    vic_geometry g = j->images->geometry;
    size_t count = 2 * j->images->term_count - 1;
    float *out = j->images->psf = VIC_NEW(float, count * j->pixels);
    if (!out)
        return VIC_OUT_OF_MEMORY(error);
    for (size_t k = 0; k < count; k++)
        for (size_t y = 0; y < (size_t)g.ny; y++, out += g.nx)
            memcpy(out, j->imaging.psf + ((2 * k * g.ny + y + g.ny / 2) * 2 * g.nx) + g.nx / 2,
                   g.nx * sizeof *out);
    return VIC_OK;
}

static bool ran_to_the_noise(vic_stop_reason reason) {
    return reason == VIC_STOP_NOISE || reason == VIC_STOP_STALLED || reason == VIC_STOP_STEPS ||
           reason == VIC_STOP_CONVERGED;
}

static vic_status restore(vic_plane_job *j, vic_error *error) {
    vic_images *images = j->images;
    VIC_TRY(vic_residual_power(j->measurement, vic_model_of(j, VIC_IMAGING_WEIGHTS),
                               &images->chi_squared, error));
    images->chi_squared /= j->imaging.noise_power;
    images->major_cycles = vic_measurement_predictions(j->measurement);
    VIC_TRY(crop_psfs(j, error));
    if (j->observed && j->settings->pattern.airy == VIC_TCLEAN_MOSAIC_AIRY)
        VIC_TRY(vic_central_psfs(j->measurement, 2 * images->term_count - 1, images->psf, error));
    vic_measurement_free(vic_steal(&j->measurement));

    if (ran_to_the_noise(images->outcome.stop_reason) && images->chi_squared > POOR_FIT)
        vic_note(
            j->progress,
            "the model does not fit the visibilities to their noise (chi-squared %.1f a value): "
            "distrust faint features. Calibration errors and emission outside the field are the "
            "usual causes",
            images->chi_squared);
    images->flux = vic_sum(images->model, j->pixels);
    images->residual_rms = vic_robust_sigma_within(images->residual, j->observed, j->pixels);
    VIC_TRY(vic_restore(images, images->model_term_count, error));
    return j->settings->pbcor ? vic_correct_primary_beam(images, j->settings->pblimit, error)
                              : VIC_OK;
}

static vic_status timed(vic_status (*stage)(vic_plane_job *, vic_error *), vic_plane_job *j,
                        double *seconds, vic_error *error) {
    double began = vic_seconds();
    VIC_TRY(stage(j, error));
    *seconds = vic_seconds() - began;
    return VIC_OK;
}

vic_status vic_make_images(const vic_dataset *data, const vic_imager_settings *settings,
                           const vic_progress *progress, vic_images **images, vic_error *error) {
    __attribute__((cleanup(end_job)))
    vic_plane_job j = {.data = data,
                       .settings = settings,
                       .progress = progress,
                       .device_mark = vic_device_mark(settings->device),
                       .pixels = vic_pixel_count(settings->geometry)};
    VIC_TRY(check_memory(&j, error));
    j.images = VIC_NEW_ZEROED(vic_images, 1);
    if (!j.images)
        return VIC_OUT_OF_MEMORY(error);
    j.images->geometry = settings->geometry;
    j.images->term_count = j.images->model_term_count = imaged_terms(settings);
    j.images->reference_frequency = settings->reference_frequency > 0
                                        ? settings->reference_frequency
                                        : data->provenance.frequency;
    VIC_TRY(timed(vic_invert_plane, &j, &j.images->seconds.gridding, error));
    VIC_TRY(timed(vic_deconvolve_plane, &j, &j.images->seconds.deconvolution, error));
    VIC_TRY(timed(restore, &j, &j.images->seconds.restoration, error));
    *images = vic_steal(&j.images);
    return VIC_OK;
}
