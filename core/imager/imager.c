#include "imager/imager.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/statistics.h"
#include "device/device.h"
#include "imager/posing.h"
#include "imager/restore.h"
#include "imager/vetting.h"
#include "measure/coverage.h"
#include "measure/gridder/gridder.h"

/* Gridding errors are kept below this share of the noise, whatever accuracy was asked for. */
#define TOLERATED_ERROR 0.1

/* A chi-squared, per value, that the user should hear of. */
#define POOR_FIT 3.0

/* One PSF for all of a mosaic's pointings errs about as much as a w-term of this phase does. */
#define MOSAIC_PHASE_ERROR 0.5

typedef struct {
    const vic_dataset *data;
    const vic_imager_settings *settings;
    const vic_progress *progress;
    size_t pixels, device_mark;

    vic_weighter *own_weighter;
    bool is_weighted; /* otherwise than by the stored weights */
    vic_measurement *measurement;
    vic_weighted_data imaging, natural;
    uint8_t *observed; /* NULL for everywhere */
    vic_images *images;
} job;

static void end_job(job *j) {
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
    double per_pixel = (60 + settings->deconvolver.pixel_bytes) * terms + 32 * (terms - 1);
    return per_pixel * (double)vic_pixel_count(settings->geometry);
}

static vic_status check_memory(const job *j, vic_error *error) {
    size_t held = 0;
    for (size_t index = 0; index < j->data->part_count; index++) {
        size_t count = j->data->parts[index].sample_count;
        held = j->data->is_streamed ? VIC_MAX(held, count) : held + count;
    }
    double needed = vic_imaging_bytes(j->settings) + 30.0 * (double)held;
    double present = (double)vic_physical_memory();
    if (needed > present)
        return VIC_FAIL(
            error, VIC_TOO_LARGE,
            "imaging %d x %d pixels in this way needs about %.0f GB of memory, and there are %.0f",
            j->settings->geometry.nx, j->settings->geometry.ny, needed / 1e9, present / 1e9);
    return VIC_OK;
}

static const vic_sensitivity *sensitivity_of(const vic_weighted_data *data) {
    return vic_measurement_sensitivity(data->measurement, data->kind);
}

static vic_status measure(job *j, vic_error *error) {
    const vic_imager_settings *s = j->settings;
    vic_images *images = j->images;
    const vic_weighter *weighter = s->weighter;
    j->is_weighted = !vic_is_plain_natural(s->weighting);
    if (j->is_weighted && !weighter) {
        vic_weighting weighting = s->weighting;
        if (weighting.fractional_bandwidth == 0)
            weighting.fractional_bandwidth =
                vic_fractional_bandwidth(j->data->lowest_frequency, j->data->highest_frequency);
        VIC_TRY(vic_weighter_create(j->data, s->geometry, weighting, &j->own_weighter, error));
        weighter = j->own_weighter;
    }
    /* Emission beyond the limit would otherwise count against the likelihood. */
    double limit = s->deconvolver.has_likelihood ? 0 : s->pblimit;
    vic_optics optics = {s->geometry, s->gridder, s->accuracy, images->reference_frequency,
                         s->pattern,  s->device};
    VIC_TRY(vic_measurement_create(j->data, &optics, j->is_weighted ? weighter : NULL, limit,
                                   &j->measurement, error));

    j->imaging =
        (vic_weighted_data){j->measurement, VIC_IMAGING_WEIGHTS, .terms = images->term_count};
    j->natural =
        (vic_weighted_data){j->measurement, VIC_STORED_WEIGHTS, .terms = images->term_count};
    const vic_sensitivity *imaging = sensitivity_of(&j->imaging),
                          *natural = sensitivity_of(&j->natural);
    if (s->noise > 0)
        images->variance_scale = s->noise * s->noise / natural->variance;
    else
        VIC_TRY(vic_dataset_variance_scale(j->data, &images->variance_scale, error));
    j->imaging.noise = sqrt(images->variance_scale * imaging->variance);
    j->natural.noise = sqrt(images->variance_scale * natural->variance);
    j->imaging.noise_power = j->natural.noise_power =
        2 * images->variance_scale * (double)j->data->usable_count;
    for (size_t k = 0; k < VIC_COUNT(images->weight_sums); k++)
        images->weight_sums[k] = imaging->sum * imaging->moments[k];
    if (vic_orthonormal_polynomials(natural->moments, s->term_count).count < s->term_count)
        return VIC_FAIL(
            error, VIC_BAD_PARAMETER,
            "the data's frequencies are too few or too close for %d Taylor terms: lower --nterms",
            s->term_count);
    if (s->deconvolver.run && !s->skip_phase_check)
        VIC_TRY(vic_dataset_check_phases(j->data, images->variance_scale, error));
    return VIC_OK;
}

static vic_status make_dirty_image(job *j, vic_error *error) {
    vic_images *images = j->images;
    VIC_TRY(vic_residual_images(j->measurement, (vic_model){0}, images->term_count, images->dirty,
                                error));
    if (isnan(vic_peak(images->dirty, j->pixels)))
        return VIC_FAIL(
            error, VIC_BAD_INPUT,
            "the visibilities or their weights are too large to image in single precision");
    return VIC_OK;
}

static vic_status make_accurate_dirty_image(job *j, vic_error *error) {
    VIC_TRY(make_dirty_image(j, error));
    double enough = TOLERATED_ERROR * j->imaging.noise / vic_rms(j->images->dirty, j->pixels);
    enough = fmax(enough, VIC_BEST_ACCURACY);
    if (!j->settings->deconvolver.run || enough > j->settings->accuracy / 2)
        return VIC_OK;
    vic_measurement_set_accuracy(j->measurement, enough);
    return make_dirty_image(j, error);
}

static vic_status find_primary_beam(job *j, vic_error *error) {
    const vic_imager_settings *s = j->settings;
    vic_images *images = j->images;
    const vic_sensitivity *mosaic = sensitivity_of(&j->imaging);
    if (mosaic->gain && s->plane == 0 && vic_mistakes_dish(&s->pattern, j->data->pointings))
        vic_note(j->progress,
                 "warning: the data give ALMA dishes of %g m, which tclean's conventions take for "
                 "those of 7 m: correct DISH_DIAMETER if they are of 12 m",
                 j->data->pointings->dish_diameter);
    if (mosaic->gain) {
        images->primary_beam = vic_copy_floats(mosaic->primary_beam, j->pixels);
        images->weight = vic_copy_floats(mosaic->weight, j->pixels);
        j->observed = VIC_NEW(uint8_t, j->pixels);
        if (!images->primary_beam || !images->weight || !j->observed)
            return VIC_OUT_OF_MEMORY(error);
        for (size_t i = 0; i < j->pixels; i++)
            j->observed[i] = mosaic->gain[i] > 0;
        return VIC_OK;
    }
    bool is_needed = s->pbcor || s->pbmask > 0;
    vic_status known = vic_check_primary_beam(&s->pattern, j->data->pointings, error);
    if (is_needed ? known != VIC_OK : known != VIC_OK || !s->wants_primary_beam)
        return is_needed ? known : VIC_OK;
    if (!(images->primary_beam = VIC_NEW(float, j->pixels)))
        return VIC_OUT_OF_MEMORY(error);
    vic_draw_primary_beam(&s->pattern, j->data->pointings, images->reference_frequency, s->geometry,
                          images->primary_beam);
    return VIC_OK;
}

static vic_status invert(job *j, vic_error *error) {
    vic_images *images = j->images;
    VIC_TRY(vic_advance(j->progress, "gridding", 0, error));
    VIC_TRY(measure(j, error));
    if (!(images->dirty = VIC_NEW(float, images->term_count * j->pixels)))
        return VIC_OUT_OF_MEMORY(error);
    VIC_TRY(make_accurate_dirty_image(j, error));
    VIC_TRY(vic_advance(j->progress, "gridding", 0.6, error));
    VIC_TRY(vic_make_psfs(&j->imaging, images->geometry, error));
    images->beam = vic_fit_beam(j->imaging.psf, vic_doubled(images->geometry));
    images->jvm_factor =
        vic_jvm_factor(j->imaging.psf, vic_doubled(images->geometry), images->beam);
    images->thermal_noise = images->outcome.noise = j->imaging.noise;
    images->w_planes = vic_measurement_w_planes(j->measurement);
    VIC_TRY(find_primary_beam(j, error));
    return vic_advance(j->progress, "gridding", 1, error);
}

/* The user's mask, less what no dish saw and what lies beyond the horizon. */
static vic_status make_mask(job *j, vic_error *error) {
    const vic_imager_settings *s = j->settings;
    vic_geometry g = s->geometry;
    bool passes_horizon = hypot(g.nx * g.cell_x, g.ny * g.cell_y) / 2 >= 1;
    if (!s->mask && !passes_horizon && !j->observed && !(s->pbmask > 0))
        return VIC_OK;
    uint8_t *mask = j->images->mask = VIC_NEW(uint8_t, j->pixels);
    if (!mask)
        return VIC_OUT_OF_MEMORY(error);
    for (size_t y = 0, i = 0; y < (size_t)g.ny; y++)
        for (int x = 0; x < g.nx; x++, i++)
            mask[i] = (!s->mask || s->mask[i]) && (!j->observed || j->observed[i]) &&
                      (!(s->pbmask > 0) || j->images->primary_beam[i] > s->pbmask) &&
                      (!passes_horizon ||
                       hypot((x - 0.5 * g.nx) * g.cell_x, ((double)y - 0.5 * g.ny) * g.cell_y) < 1);
    return VIC_OK;
}

static vic_status start_model(job *j, vic_error *error) {
    const vic_imager_settings *s = j->settings;
    vic_images *images = j->images;
    size_t floats = images->term_count * j->pixels;
    images->residual = vic_copy_floats(images->dirty, floats);
    images->model = VIC_NEW_ZEROED(float, floats);
    if (!images->residual || !images->model)
        return VIC_OUT_OF_MEMORY(error);
    if (s->start_model)
        memcpy(images->model, s->start_model,
               VIC_CLAMP(s->start_terms, 1, images->term_count) * j->pixels * sizeof(float));
    return VIC_OK;
}

static vic_model model_of(const job *j, vic_weight_kind kind) {
    const vic_images *images = j->images;
    bool is_empty = vic_peak(images->model, images->model_term_count * j->pixels) == 0;
    return (vic_model){is_empty ? NULL : images->model, images->model_term_count, kind};
}

static vic_status update_residual(job *j, vic_weight_kind kind, vic_error *error) {
    return vic_residual_images(j->measurement, model_of(j, kind), j->images->model_term_count,
                               j->images->residual, error);
}

/* A mosaic's apparent sky depends on the weights, which set each pointing's share. */
static void change_primary_beam(job *j, const vic_weighted_data *from,
                                const vic_weighted_data *to) {
    const float *gain = sensitivity_of(from)->gain, *beam = sensitivity_of(to)->primary_beam;
    vic_images *images = j->images;
    for (int k = -1; gain && k < images->findings.map_count; k++) {
        vic_found_map map =
            k < 0 ? (vic_found_map){.unit = "Jy/pixel", images->model_term_count, images->model}
                  : images->findings.maps[k];
        for (size_t i = 0; strcmp(map.unit, "Jy/pixel") == 0 && i < map.planes * j->pixels; i++)
            map.pixels[i] *= gain[i % j->pixels] * beam[i % j->pixels];
    }
}

static vic_status pose_problem(const job *j, vic_weighted_data *data, vic_problem *problem,
                               vic_error *error) {
    const vic_imager_settings *s = j->settings;
    const vic_images *images = j->images;
    vic_geometry g = images->geometry;
    *problem = (vic_problem){
        .geometry = g,
        .beam = images->beam,
        .mask = images->mask,
        .observed = j->observed,
        .noise_is_known = s->noise > 0,
        .is_signed = s->is_signed,
        .primary_beam = images->primary_beam,
        .model = images->model,
        .residual = images->residual,
        .value_count = 2.0 * (double)j->data->usable_count,
        .corner_phase_error = j->observed ? MOSAIC_PHASE_ERROR : 0,
        .device = s->device,
        .ranks = s->ranks,
        .field = &j->data->provenance.field,
        .plane = s->plane,
        .progress = j->progress,
    };
    if (j->data->part_count == 1 && !j->data->is_streamed && j->data->ranks.count <= 1)
        VIC_TRY(vic_dataset_part(j->data, 0, &problem->visibilities, error));
    if (images->w_planes && !j->observed) {
        vic_coverage coverage;
        VIC_TRY(vic_dataset_coverage(j->data, &coverage, error));
        double corner = hypot(g.nx * g.cell_x, g.ny * g.cell_y) / 2;
        problem->corner_phase_error = M_PI * corner * corner * coverage.w_rms;
    }
    if (s->deconvolver.follows_spectrum)
        VIC_TRY(vic_spectrum_fit_create(j->measurement, problem, s->term_count,
                                        vic_peak(images->dirty, j->pixels) / data->noise,
                                        &data->spectrum, error));
    vic_connect_problem(data, !images->w_planes && !j->observed, problem);
    return VIC_OK;
}

/* The deconvolver's images are of the mean over the band, and become those at the reference. */
static vic_status adopt_spectrum(job *j, vic_spectrum_fit *fit, vic_error *error) {
    vic_images *images = j->images;
    VIC_AUTO float *mean = images->model;
    vic_model model = vic_spectrum_model(fit, mean);
    images->model_term_count = model.terms;
    images->model = vic_copy_floats(model.planes, model.terms * j->pixels);
    free(images->residual);
    images->residual = VIC_NEW(float, model.terms * j->pixels);
    if (!images->model || !images->residual)
        return VIC_OUT_OF_MEMORY(error);
    const vic_found_map *samples = vic_find_map(&images->findings, "samples");
    for (size_t i = 0; samples && i < samples->planes * j->pixels; i++)
        samples->pixels[i] += images->model[i % j->pixels] - mean[i % j->pixels];
    vic_note(j->progress, "the sky changes across the band, and was fitted with %d Taylor terms",
             model.terms);
    return VIC_OK;
}

static vic_status collect_findings(job *j, vic_error *error) {
    vic_images *images = j->images;
    VIC_AUTO float *mask = vic_take_map(&images->findings, "mask");
    if (mask && !images->mask && !(images->mask = VIC_NEW(uint8_t, j->pixels)))
        return VIC_OUT_OF_MEMORY(error);
    for (size_t i = 0; mask && i < j->pixels; i++)
        images->mask[i] = mask[i] != 0;
    const vic_found_map *std = vic_find_map(&images->findings, "std");
    const vic_found_map *samples = vic_find_map(&images->findings, "samples");
    images->std = std ? std->pixels : NULL;
    images->samples = samples ? samples->pixels : NULL;
    images->sample_count = samples ? samples->planes : 0;
    return VIC_OK;
}

static vic_status deconvolve(job *j, vic_error *error) {
    vic_images *images = j->images;
    const vic_deconvolver *method = &j->settings->deconvolver;
    bool reweighs = j->is_weighted && method->has_likelihood;
    vic_weighted_data *data = reweighs ? &j->natural : &j->imaging;
    VIC_TRY(start_model(j, error));
    if (reweighs) {
        change_primary_beam(j, &j->imaging, &j->natural);
        VIC_TRY(vic_make_psfs(data, images->geometry, error));
    }
    if (reweighs || j->settings->start_model)
        VIC_TRY(update_residual(j, data->kind, error));
    if (!method->run)
        return VIC_OK;

    vic_problem problem;
    VIC_TRY(make_mask(j, error));
    VIC_TRY(pose_problem(j, data, &problem, error));
    images->outcome = (vic_outcome){0};
    VIC_TRY(method->run(method->settings, &problem, &images->outcome, &images->findings, error));
    VIC_TRY(collect_findings(j, error));
    bool has_spectrum = vic_spectrum_terms(data->spectrum) > 1;
    if (has_spectrum)
        VIC_TRY(adopt_spectrum(j, data->spectrum, error));
    if (reweighs) {
        change_primary_beam(j, &j->natural, &j->imaging);
        images->outcome.noise *= j->imaging.noise / j->natural.noise;
    }
    return reweighs || has_spectrum ? update_residual(j, VIC_IMAGING_WEIGHTS, error) : VIC_OK;
}

static vic_status crop_psfs(job *j, vic_error *error) {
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

static vic_status restore(job *j, vic_error *error) {
    vic_images *images = j->images;
    VIC_TRY(vic_residual_power(j->measurement, model_of(j, VIC_IMAGING_WEIGHTS),
                               &images->chi_squared, error));
    images->chi_squared /= j->imaging.noise_power;
    images->major_cycles = vic_measurement_predictions(j->measurement);
    VIC_TRY(crop_psfs(j, error));
    if (j->observed && j->settings->pattern.airy == VIC_TCLEAN_MOSAIC_AIRY)
        VIC_TRY(vic_central_psfs(j->measurement, 2 * images->term_count - 1, images->psf, error));
    vic_measurement_free(vic_steal(&j->measurement));

    if (j->settings->deconvolver.run && images->chi_squared > POOR_FIT)
        vic_note(
            j->progress,
            "the model does not fit the visibilities to their noise (chi-squared %.3g a value): "
            "distrust faint features. Calibration errors and emission outside the field are the "
            "usual causes",
            images->chi_squared);
    images->flux = vic_sum(images->model, j->pixels);
    images->residual_rms = vic_robust_sigma_within(images->residual, j->observed, j->pixels);
    VIC_TRY(vic_restore(images, images->model_term_count, error));
    return j->settings->pbcor ? vic_correct_primary_beam(images, j->settings->pblimit, error)
                              : VIC_OK;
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
    __attribute__((cleanup(end_job))) job j = {.data = data,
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
    VIC_TRY(timed(invert, &j, &j.images->seconds.gridding, error));
    VIC_TRY(timed(deconvolve, &j, &j.images->seconds.deconvolution, error));
    VIC_TRY(timed(restore, &j, &j.images->seconds.restoration, error));
    *images = vic_steal(&j.images);
    return VIC_OK;
}
