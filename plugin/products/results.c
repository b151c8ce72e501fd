#include "plugin/products/results.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "base/statistics.h"
#include "plugin/products/journal.h"
#include "plugin/products/resume.h"
#include "plugin/products/staging.h"
#include "plugin/products/summary.h"

/* Days of imaging should not end in a disk that could never have held the images. */
static vic_status check_room(const vic_image_axes *axes, const char *scratch, vic_error *error) {
    const double least_products = 4, bytes_of_figures = 16e3; /* of a plane, with their summary */
    int planes = vic_plane_count(axes);
    double needed =
        least_products * sizeof(float) * planes * (double)vic_pixel_count(axes->geometry);
    VIC_TRY(vic_require_memory(bytes_of_figures * planes + (scratch ? 0 : needed), error,
                               "keeping %d planes of %d x %d pixels", planes, axes->geometry.nx,
                               axes->geometry.ny));
    if (!scratch)
        return VIC_OK;
    char folder[PATH_MAX];
    struct statvfs disk;
    snprintf(folder, sizeof folder, "%.*s.", (int)(basename(scratch) - scratch), scratch);
    bool is_known = statvfs(folder, &disk) == 0 && disk.f_blocks;
    double room = is_known ? (double)disk.f_bavail * (double)disk.f_frsize : INFINITY;
    if (needed <= room)
        return VIC_OK;
    return VIC_FAIL(
        error, VIC_TOO_LARGE,
        "%d planes of %d x %d pixels need over %.3g GB, and the products' disk has %.3g", planes,
        axes->geometry.nx, axes->geometry.ny, needed / 1e9, room / 1e9);
}

vic_status vic_results_create(const vic_image_axes *axes, const char *scratch, vic_results **result,
                              vic_error *error) {
    if (vic_plane_count(axes) > 1)
        VIC_TRY(check_room(axes, scratch, error));
    VIC_AUTO_PTR(vic_results) results = VIC_NEW_ZEROED(vic_results, 1);
    if (!results)
        return VIC_OUT_OF_MEMORY(error);
    results->axes = *axes;
    results->planes = calloc(vic_plane_count(axes), sizeof *results->planes);
    if (!results->planes || (scratch && !(results->scratch = strdup(scratch))))
        return VIC_OUT_OF_MEMORY(error);
    *result = vic_steal(&results);
    return VIC_OK;
}

void vic_plane_result_clear(vic_plane_result *plane) {
    free(plane->details);
    free(plane->notes);
    for (vic_plane_file *file = plane->files, *next; file; file = next) {
        next = file->next;
        free(file);
    }
    *plane = (vic_plane_result){0};
}

void vic_results_free(vic_results *results) {
    if (!results)
        return;
    vic_results_drop(results, "");
    vic_journal_free(results->journal);
    for (int i = 0; results->planes && i < vic_plane_count(&results->axes); i++)
        vic_plane_result_clear(&results->planes[i]);
    free(results->planes);
    free(results->scratch);
    free(results);
}

static double peak_residual(const vic_images *images) {
    size_t count = vic_pixel_count(images->geometry);
    if (!images->mask)
        return vic_peak(images->residual, count);
    float peak = 0;
    for (size_t i = 0; i < count; i++)
        peak = images->mask[i] ? VIC_MAX(peak, fabsf(images->residual[i])) : peak;
    return peak;
}

static vic_plane_figures figures_of(const vic_images *images, const vic_dataset *data) {
    vic_plane_figures figures = {
        .is_made = true,
        .beam = images->beam,
        .fitted_beam = images->beam,
        .outcome = images->outcome,
        .major_cycles = images->major_cycles,
        .w_planes = images->w_planes,
        .sample_count = images->sample_count,
        .term_count = VIC_MAX(VIC_MAX(images->term_count, images->model_term_count), 1),
        .flux = images->flux,
        .thermal_noise = images->thermal_noise,
        .residual_rms = images->residual_rms,
        .variance_scale = images->variance_scale,
        .chi_squared = images->chi_squared,
        .jvm_factor = images->jvm_factor,
        .peak_residual = peak_residual(images),
        .row_count = data ? data->row_count : 0,
        .usable_count = data ? data->usable_count : 0,
        .gridding_seconds = images->seconds.gridding,
        .deconvolution_seconds = images->seconds.deconvolution,
        .restoration_seconds = images->seconds.restoration,
    };
    figures.has_model =
        vic_is_deconvolved(&figures) ||
        (images->model && vic_peak(images->model, vic_pixel_count(images->geometry)) != 0);
    memcpy(figures.weight_sums, images->weight_sums, sizeof figures.weight_sums);
    return figures;
}

vic_status vic_results_put_images(vic_results *results, int plane, const vic_images *images,
                                  bool borrows, vic_error *error) {
    int terms = VIC_MAX(images->term_count, 1);
    const struct {
        const char *name, *unit;
        const float *pixels;
        int count;
        float blank;
    } kinds[] = {
        {"image", "Jy/beam", images->image, terms, NAN},
        {"model", "Jy/pixel", images->model, VIC_MAX(images->model_term_count, terms), 0},
        {"residual", "Jy/beam", images->residual, terms, NAN},
        {"dirty", "Jy/beam", images->dirty, terms, NAN},
        {"psf", "Jy/beam", images->psf, 2 * terms - 1, 0},
        {"pb", "", images->primary_beam, 1, 0},
        {"weight", "", images->weight, 1, 0},
        {"image.pbcor", "Jy/beam", images->corrected, 1, NAN},
        {"alpha", "", images->alpha, 1, NAN},
        {"alpha.error", "", images->alpha_error, 1, NAN},
    };
    for (size_t i = 0; i < VIC_COUNT(kinds); i++)
        for (int term = 0; kinds[i].pixels && term < kinds[i].count; term++) {
            vic_stack kind = {.blank = kinds[i].blank, .is_borrowed = borrows};
            vic_term_name(kinds[i].name, term, kind.name);
            snprintf(kind.unit, sizeof kind.unit, "%s", kinds[i].unit);
            const float *pixels = kinds[i].pixels + term * vic_pixel_count(images->geometry);
            VIC_TRY(vic_results_put_stack(results, &kind, plane, pixels, error));
        }
    size_t count = vic_pixel_count(images->geometry), at = 0;
    const float *shown = images->image ? images->image : images->residual;
    float peak = -INFINITY;
#pragma omp simd reduction(max : peak)
    for (size_t i = 0; i < count; i++)
        peak = shown[i] > peak ? shown[i] : peak;
    while (at < count - 1 && shown[at] != peak)
        at++;
    results->planes[plane].figures.peak = peak;
    results->planes[plane].figures.peak_index = at;
    return VIC_OK;
}

static vic_status put_mask(vic_results *results, int plane, const uint8_t *mask, vic_error *error) {
    size_t count = vic_pixel_count(results->axes.geometry);
    VIC_AUTO float *pixels = VIC_NEW(float, count);
    if (!pixels)
        return VIC_OUT_OF_MEMORY(error);
    for (size_t i = 0; i < count; i++)
        pixels[i] = mask[i] != 0;
    return vic_results_put_stack(results, &(vic_stack){.name = "mask"}, plane, pixels, error);
}

static vic_status put_map(vic_results *results, int plane, const vic_found_map *map,
                          vic_error *error) {
    bool has_axis = map->planes > 1 || strcmp(map->name, "samples") == 0;
    vic_stack kind = {
        .sample_count = has_axis ? map->planes : 0, .blank = NAN, .is_borrowed = true};
    snprintf(kind.name, sizeof kind.name, "%s", map->name);
    snprintf(kind.unit, sizeof kind.unit, "%s", map->unit);
    return map->planes ? vic_results_put_stack(results, &kind, plane, map->pixels, error) : VIC_OK;
}

vic_plane_file *vic_results_add_file(vic_results *results, int plane, size_t size) {
    vic_plane_file *file = calloc(1, sizeof *file + size), **end = &results->planes[plane].files;
    while (*end)
        end = &(*end)->next;
    if (file)
        file->size = size;
    return *end = file;
}

/* The method's own data go with its plane, so its file is written now, and read back. */
static vic_status put_attachment(vic_results *results, int plane, vic_attachment attachment,
                                 vic_error *error) {
    VIC_AUTO_PTR(vic_staging) staging = NULL;
    const char *path;
    char suffix[sizeof((vic_plane_file *)0)->suffix];
    int channels = results->axes.channel_count;
    snprintf(suffix, sizeof suffix, ".%s%d%s",
             vic_correlation_name(results->axes.stokes[plane / channels]), plane % channels,
             attachment.suffix);
    VIC_TRY(vic_staging_begin(results->scratch, &staging, error));
    VIC_TRY(vic_staging_add(staging, suffix, false, &path, error));
    vic_status written = attachment.write(attachment.context, path, error);
    if (written != VIC_OK)
        return vic_staging_commit(staging, written, error);
    struct stat about;
    FILE *stream = stat(path, &about) == 0 ? fopen(path, "re") : NULL;
    vic_plane_file *file = stream ? vic_results_add_file(results, plane, about.st_size) : NULL;
    bool is_read = file && fread(file->bytes, 1, file->size, stream) == file->size;
    if (stream)
        fclose(stream);
    if (!is_read)
        return VIC_FAIL(error, VIC_CANNOT_WRITE, "cannot write %s%s: %s", results->scratch, suffix,
                        strerror(errno));
    memcpy(file->suffix, suffix, sizeof suffix);
    return VIC_OK;
}

vic_status vic_results_put(vic_results *results, int plane, const vic_images *images,
                           const vic_dataset *data, vic_error *error) {
    const vic_findings *findings = &images->findings;
    results->planes[plane].figures = figures_of(images, data);
    results->planes[plane].details = vic_describe_findings(findings);
    if (!results->planes[plane].details)
        return VIC_OUT_OF_MEMORY(error);
    VIC_TRY(vic_results_put_images(results, plane, images, true, error));
    if (images->mask)
        VIC_TRY(put_mask(results, plane, images->mask, error));
    for (int i = 0; i < findings->map_count; i++)
        VIC_TRY(put_map(results, plane, &findings->maps[i], error));
    if (vic_plane_count(&results->axes) == 1)
        results->findings = findings;
    for (int i = 0; !results->findings && results->scratch && i < findings->attachment_count; i++)
        VIC_TRY(put_attachment(results, plane, findings->attachments[i], error));
    return vic_log_plane(results, plane, error);
}

const char *vic_plane_name(const vic_image_axes *axes, int plane, char text[VIC_STACK_NAME_SIZE]) {
    const char *stokes = vic_correlation_name(axes->stokes[plane / axes->channel_count]);
    if (axes->channel_count == 1)
        snprintf(text, VIC_STACK_NAME_SIZE, "Stokes %s", stokes);
    else
        snprintf(text, VIC_STACK_NAME_SIZE,
                 axes->stokes_count > 1 ? "channel %d of %s" : "channel %d%.0s",
                 plane % axes->channel_count, stokes);
    return text;
}

/* A plane that ran into a limit speaks for the whole, and one with an empty mask never does. */
static int urgency(vic_stop_reason reason) {
    return reason == VIC_STOP_EMPTY_MASK                           ? 0
           : reason == VIC_STOP_NITER || reason == VIC_STOP_NMAJOR ? 2
                                                                   : 1;
}

static void add_figures(vic_plane_figures *all, const vic_plane_figures *one) {
    vic_outcome *outcome = &all->outcome;
    if (urgency(one->outcome.stop_reason) > urgency(outcome->stop_reason))
        outcome->stop_reason = one->outcome.stop_reason;
    outcome->unconverged |= one->outcome.unconverged;
    outcome->iterations += one->outcome.iterations;
    outcome->cycles += one->outcome.cycles;
    outcome->rollbacks += one->outcome.rollbacks;
    outcome->noise += one->outcome.noise;
    if (one->beam.major * one->beam.minor > all->beam.major * all->beam.minor)
        all->beam = one->beam;
    all->has_model |= one->has_model;
    all->major_cycles = VIC_MAX(all->major_cycles, one->major_cycles);
    all->w_planes = VIC_MAX(all->w_planes, one->w_planes);
    all->sample_count = VIC_MAX(all->sample_count, one->sample_count);
    all->row_count = VIC_MAX(all->row_count, one->row_count);
    all->peak_residual = VIC_MAX(all->peak_residual, one->peak_residual);
    all->usable_count += one->usable_count;
    all->thermal_noise += one->thermal_noise;
    all->residual_rms += one->residual_rms;
    all->variance_scale += one->variance_scale;
    all->chi_squared += one->chi_squared;
    all->jvm_factor += one->jvm_factor;
    all->gridding_seconds += one->gridding_seconds;
    all->deconvolution_seconds += one->deconvolution_seconds;
    all->restoration_seconds += one->restoration_seconds;
}

vic_plane_figures vic_overall_figures(const vic_results *results, int *peak_plane) {
    vic_plane_figures all = {0};
    int made = 0, brightest = 0;
    for (int plane = 0; plane < vic_plane_count(&results->axes); plane++) {
        const vic_plane_figures *one = &results->planes[plane].figures;
        if (!one->is_made)
            continue;
        if (made++ == 0) {
            all = *one;
            brightest = plane;
            continue;
        }
        add_figures(&all, one);
        all.flux += plane < results->axes.channel_count ? one->flux : 0;
        if (one->peak > all.peak) {
            all.peak = one->peak;
            all.peak_index = one->peak_index;
            brightest = plane;
        }
    }
    double *means[] = {&all.outcome.noise,  &all.thermal_noise, &all.residual_rms,
                       &all.variance_scale, &all.chi_squared,   &all.jvm_factor};
    for (size_t i = 0; i < VIC_COUNT(means); i++)
        *means[i] /= VIC_MAX(made, 1);
    if (peak_plane)
        *peak_plane = brightest;
    return all;
}
