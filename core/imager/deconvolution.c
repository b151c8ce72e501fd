/* The second stage of imaging a plane. */
#include <stdlib.h>
#include <string.h>

#include "imager/plane_job.h"
#include "measure/coverage.h"

/* One PSF for all of a mosaic's pointings errs about as much as a w-term of this phase does. */
#define MOSAIC_PHASE_ERROR 0.5

/* The user's mask, less what no dish saw and what lies beyond the horizon. */
static vic_status make_mask(vic_plane_job *j, vic_error *error) {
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

static vic_status start_model(vic_plane_job *j, vic_error *error) {
    const vic_imager_settings *s = j->settings;
    vic_images *images = j->images;
    size_t floats = images->term_count * j->pixels;
    images->residual = VIC_COPY(images->dirty, floats);
    images->model = VIC_NEW_ZEROED(float, floats);
    if (!images->residual || !images->model)
        return VIC_OUT_OF_MEMORY(error);
    if (s->start_model)
        memcpy(images->model, s->start_model,
               VIC_CLAMP(s->start_terms, 1, images->term_count) * j->pixels * sizeof(float));
    return VIC_OK;
}

static vic_status update_residual(vic_plane_job *j, vic_weight_kind kind, vic_error *error) {
    return vic_residual_images(j->measurement, vic_model_of(j, kind), j->images->model_term_count,
                               j->images->residual, error);
}

/* A mosaic's apparent sky depends on the weights, which set each pointing's share. */
static void change_primary_beam(vic_plane_job *j, const vic_weighted_data *from,
                                const vic_weighted_data *to) {
    const float *gain = vic_sensitivity_of(from)->gain,
                *beam = vic_sensitivity_of(to)->primary_beam;
    vic_images *images = j->images;
    for (int k = -1; gain && k < images->findings.map_count; k++) {
        vic_found_map map =
            k < 0 ? (vic_found_map){.unit = "Jy/pixel", images->model_term_count, images->model}
                  : images->findings.maps[k];
        for (size_t i = 0; strcmp(map.unit, "Jy/pixel") == 0 && i < map.planes * j->pixels; i++)
            map.pixels[i] *= gain[i % j->pixels] * beam[i % j->pixels];
    }
}

static vic_status pose_problem(vic_plane_job *j, vic_weighted_data *data, vic_problem *problem,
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
        .review_data = vic_review_data,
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
    data->job = j;
    vic_connect_problem(data, !images->w_planes && !j->observed, problem);
    return VIC_OK;
}

/* The deconvolver's images are of the mean over the band, and become those at the reference. */
static vic_status adopt_spectrum(vic_plane_job *j, vic_spectrum_fit *fit, vic_error *error) {
    vic_images *images = j->images;
    VIC_AUTO float *mean = images->model;
    vic_model model = vic_spectrum_model(fit, mean);
    images->model_term_count = model.terms;
    images->model = VIC_COPY(model.planes, model.terms * j->pixels);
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

static vic_status collect_findings(vic_plane_job *j, vic_error *error) {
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

vic_status vic_deconvolve_plane(vic_plane_job *j, vic_error *error) {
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
