/* viclean deconvolve: the minor cycle alone, on another imager's images. */
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/statistics.h"
#include "imager/foreign.h"
#include "plugin/deconvolve/earlier.h"
#include "plugin/image/restoring_beam.h"
#include "plugin/image/start_model.h"
#include "plugin/masks/masks.h"
#include "plugin/methods/usemask.h"
#include "plugin/parameters/wording.h"
#include "plugin/products/resume.h"
#include "plugin/run/device.h"
#include "plugin/run/resumable.h"
#include "plugin/run/run.h"

/* Beside the method's own, for each pixel and term. */
#define PIXEL_BYTES 80.0

typedef struct {
    vic_run *run;
    vic_arguments arguments; /* a shallow copy, in which an earlier mask counts as given */
    vic_earlier_images *earlier;
    vic_image_axes axes;
    vic_start_model start;
    vic_masks *masks;
    int plane;
    vic_progress progress; /* of that plane */
    vic_method *method;    /* NULL to restore alone */
    vic_device *gpu;
    vic_restoring_beam restoring;
    vic_run_record record;
    const char *inputs[2 * VIC_MAX_TERMS + VIC_MAX_PSF_TERMS + 2];
} deconvolving;

static void deconvolving_clear(deconvolving *work) {
    vic_device_free(work->gpu);
    vic_method_free(work->method);
    vic_masks_free(work->masks);
    for (int k = 0; k < work->start.term_count; k++)
        vic_image_file_free(work->start.terms[k]);
    vic_earlier_images_free(work->earlier);
}

static vic_status open_start_model(deconvolving *work, vic_error *error) {
    const vic_setting *given = &work->arguments.values[VIC_P_EARLIER_MODEL];
    if (given->count > (size_t)work->earlier->term_count)
        return VIC_FAIL(error, VIC_BAD_PARAMETER,
                        "--startmodel names %zu images, one for each Taylor term, and there are %d",
                        given->count, work->earlier->term_count);
    for (size_t k = 0; k < given->count; k++, work->start.term_count++)
        VIC_TRY(vic_image_file_open(given->paths[k], &work->start.terms[k], error));
    return VIC_OK;
}

static vic_status plan_products(deconvolving *work, vic_error *error) {
    static const vic_parameter_id only_read[] = {VIC_P_RESIDUAL, VIC_P_PSF, VIC_P_EARLIER_MODEL};
    const vic_arguments *arguments = &work->arguments;
    const vic_image_file *residual = work->earlier->residuals[0];
    vic_run_record *record = &work->record;
    record->name = work->earlier->name;
    record->format = arguments->given[VIC_P_EARLIER_FORMAT]
                         ? (vic_product_format)vic_choice(arguments, VIC_P_EARLIER_FORMAT)
                     : residual->is_casa ? VIC_PRODUCTS_CASA
                                         : VIC_PRODUCTS_FITS;
    record->method = vic_text(arguments, VIC_P_DECONVOLVER);
    record->names_terms = work->earlier->names_terms;
    record->continues = true;
    record->coordinates_from = residual->is_casa || !residual->is_upright ? residual->path : NULL;
    record->replaces_mask = work->earlier->mask && vic_uses_automask(arguments);
    record->masks = (const char *const *)arguments->values[VIC_P_MASK].paths;
    record->mask_count = arguments->values[VIC_P_MASK].count;
    if (record->replaces_mask) {
        record->masks = (const char *const *)&work->earlier->mask->path;
        record->mask_count = 1;
    }
    record->inputs = work->inputs;
    for (size_t list = 0; list < VIC_COUNT(only_read); list++)
        for (size_t i = 0; i < arguments->values[only_read[list]].count; i++)
            work->inputs[record->input_count++] = arguments->values[only_read[list]].paths[i];
    work->inputs[record->input_count++] = vic_text(arguments, VIC_P_NETWORK);
    work->inputs[record->input_count++] = vic_text(arguments, VIC_P_PRIORIMAGE);
    return vic_check_products(record, error);
}

static vic_status check_size(const deconvolving *work, vic_error *error) {
    vic_geometry g = work->axes.geometry;
    size_t pixels = vic_pixel_count(g);
    double methods = work->method ? vic_deconvolver_bytes(&work->method->deconvolver, pixels) : 0;
    double needed = (PIXEL_BYTES * (double)pixels + methods) * work->earlier->term_count;
    return vic_require_memory(needed, error, "deconvolving %d x %d pixels in this way", g.nx, g.ny);
}

static vic_status set_up_method(deconvolving *work, vic_error *error) {
    vic_arguments *arguments = &work->arguments;
    bool needs_beam = vic_uses_automask(arguments) ? vic_number(arguments, VIC_P_PBMASK, 0) > 0
                                                   : vic_pbmask(arguments) > 0;
    if (needs_beam && !work->earlier->primary_beam)
        return VIC_FAIL(error, VIC_BAD_INPUT, "a mask by the primary beam needs %s.pb%s",
                        work->earlier->name, work->earlier->names_terms ? ".tt0" : "");
    VIC_TRY(vic_masks_open(&arguments->values[VIC_P_MASK], &work->masks, error));
    arguments->given[VIC_P_MASK] |= work->earlier->mask != NULL;
    VIC_TRY(vic_method_create(arguments, vic_choice(arguments, VIC_P_DECONVOLVER),
                              work->earlier->name, &work->method, error));
    const vic_deconvolver *method = &work->method->deconvolver;
    double pixels = (double)vic_pixel_count(work->axes.geometry);
    vic_workload workload = {method->pixel_seconds * pixels * vic_plane_count(&work->axes),
                             method->pixel_device_bytes * pixels};
    return vic_open_gpu(arguments, workload, work->run->progress, &work->gpu, error);
}

static vic_status prepare(deconvolving *work, vic_error *error) {
    const vic_arguments *arguments = &work->arguments;
    VIC_TRY(
        vic_read_restoring_beam(vic_text(arguments, VIC_P_RESTORINGBEAM), &work->restoring, error));
    VIC_TRY(vic_earlier_images_open(arguments, &work->earlier, error));
    /* Steps that the file does not give are nominal. */
    work->axes = work->earlier->residuals[0]->axes;
    if (work->axes.provenance.bandwidth == 0)
        work->axes.provenance.bandwidth = 1;
    if (!work->earlier->residuals[0]->has_sky)
        work->axes.geometry.cell_x = work->axes.geometry.cell_y = VIC_ARCSEC;
    VIC_TRY(open_start_model(work, error));
    VIC_TRY(plan_products(work, error));
    if (!vic_stops_at_dirty(arguments))
        VIC_TRY(set_up_method(work, error));
    VIC_TRY(check_size(work, error));
    return vic_results_create(&work->axes, work->record.name, &work->run->results, error);
}

static size_t add_paths(vic_image_file *const *files, size_t count, const char **paths) {
    for (size_t i = 0; i < count; i++)
        paths[i] = files[i] ? files[i]->path : NULL;
    return count;
}

static vic_status resume(const deconvolving *work, vic_error *error) {
    const vic_earlier_images *e = work->earlier;
    const char *paths[2 * VIC_MAX_TERMS + VIC_MAX_PSF_TERMS + 2];
    size_t count = add_paths(e->residuals, VIC_MAX_TERMS, paths);
    count += add_paths(e->models, VIC_MAX_TERMS, paths + count);
    count += add_paths(e->psfs, VIC_MAX_PSF_TERMS, paths + count);
    count += add_paths((vic_image_file *[]){e->mask, e->primary_beam}, 2, paths + count);
    vic_job_identity job = {work->run->arguments, &work->record, paths, count, VIC_ALONE};
    return vic_make_resumable(work->run->results, job, work->run->progress, error);
}

typedef struct {
    float *residual, *model, *psf, *primary_beam;
    uint8_t *mask;
} plane_inputs;

static void plane_inputs_clear(plane_inputs *in) {
    free(in->residual);
    free(in->model);
    free(in->psf);
    free(in->primary_beam);
    free(in->mask);
}

static vic_status read_mask(const deconvolving *work, int plane, uint8_t **mask, vic_error *error) {
    const vic_image_axes *axes = &work->earlier->residuals[0]->axes;
    if (work->masks)
        return vic_masks_draw(work->masks, axes, plane, &work->progress, mask, error);
    VIC_AUTO float *values = NULL;
    VIC_TRY(vic_read_earlier_plane(work->earlier, &work->earlier->mask, 1, plane, &values, error));
    size_t pixels = vic_pixel_count(work->axes.geometry);
    if (values && !(*mask = VIC_NEW(uint8_t, pixels)))
        return VIC_OUT_OF_MEMORY(error);
    for (size_t i = 0; values && i < pixels; i++)
        (*mask)[i] = values[i] != 0;
    return VIC_OK;
}

static vic_status read_model(deconvolving *work, int plane, float **model, vic_error *error) {
    const vic_earlier_images *earlier = work->earlier;
    if (!work->start.term_count)
        return vic_read_earlier_plane(earlier, earlier->models, earlier->term_count, plane, model,
                                      error);
    size_t pixels = vic_pixel_count(work->axes.geometry);
    VIC_AUTO float *start = NULL;
    int terms;
    VIC_TRY(vic_draw_start_model(&work->start, &work->axes, plane, &work->progress, &start, &terms,
                                 error));
    *model = VIC_NEW_ZEROED(float, earlier->term_count * pixels);
    if (!*model)
        return VIC_OUT_OF_MEMORY(error);
    if (start)
        memcpy(*model, start, terms * pixels * sizeof *start);
    return VIC_OK;
}

static vic_status read_plane(deconvolving *work, int plane, plane_inputs *in, vic_error *error) {
    const vic_earlier_images *e = work->earlier;
    VIC_TRY(vic_read_earlier_plane(e, e->residuals, e->term_count, plane, &in->residual, error));
    VIC_TRY(vic_read_earlier_plane(e, e->psfs, 2 * e->term_count - 1, plane, &in->psf, error));
    VIC_TRY(vic_read_earlier_plane(e, &e->primary_beam, 1, plane, &in->primary_beam, error));
    VIC_TRY(read_model(work, plane, &in->model, error));
    return work->method ? read_mask(work, plane, &in->mask, error) : VIC_OK;
}

/* A plane without a PSF had no data, and stays as it is. */
static vic_status pass_on(const deconvolving *work, int plane, const plane_inputs *in,
                          vic_error *error) {
    vic_images images = {work->axes.geometry, .term_count = work->earlier->term_count,
                         .residual = in->residual, .model = in->model};
    return vic_results_put_images(work->run->results, plane, &images, false, error);
}

static vic_status deconvolve_on_device(deconvolving *work, vic_foreign_plane plane,
                                       vic_images **images, vic_error *error) {
    plane.device = work->gpu;
    vic_status status = vic_deconvolve_foreign(&plane, &work->progress, images, error);
    if (!vic_device_failed(work->gpu, status, error))
        return status;
    if (!vic_falls_back(&work->arguments, error, &work->progress))
        return error->status;
    vic_device_free(vic_steal(&work->gpu));
    plane.device = NULL;
    return vic_deconvolve_foreign(&plane, &work->progress, images, error);
}

static vic_status deconvolve_plane(deconvolving *work, int plane, vic_error *error) {
    vic_run *run = work->run;
    const vic_arguments *arguments = &work->arguments;
    if (run->results->planes[plane].figures.is_made)
        return VIC_OK;
    __attribute__((cleanup(plane_inputs_clear))) plane_inputs in = {0};
    VIC_TRY(read_plane(work, plane, &in, error));
    vic_geometry psf_grid = work->earlier->psfs[0]->axes.geometry;
    if (vic_peak(in.psf, vic_pixel_count(psf_grid)) == 0)
        return pass_on(work, plane, &in, error);
    vic_foreign_plane foreign = {
        .geometry = work->axes.geometry,
        .term_count = work->earlier->term_count,
        .residual = in.residual,
        .model = in.model,
        .psf = in.psf,
        .psf_nx = psf_grid.nx,
        .psf_ny = psf_grid.ny,
        .beam = vic_earlier_beam(work->earlier, plane),
        .mask = in.mask,
        .primary_beam = in.primary_beam,
        .pbmask = work->method ? vic_pbmask(arguments) : 0,
        .noise = vic_number(arguments, VIC_P_RESIDUAL_NOISE, 0),
        .is_signed = vic_is_signed_stokes(work->axes.stokes[plane / work->axes.channel_count]),
        .plane = plane,
        .deconvolver = work->method ? work->method->deconvolver : (vic_deconvolver){0},
    };
    VIC_AUTO_PTR(vic_images) images = NULL;
    VIC_TRY(deconvolve_on_device(work, foreign, &images, error));
    VIC_TRY(vic_results_put(run->results, plane, images, NULL, error));
    if (vic_plane_count(&work->axes) == 1)
        run->images = vic_steal(&images);
    return VIC_OK;
}

static bool advance_cube(void *context, const char *stage, double fraction) {
    (void)stage, (void)fraction;
    const deconvolving *work = context;
    return vic_advance(work->run->progress, "deconvolving planes",
                       (double)work->plane / vic_plane_count(&work->axes),
                       &(vic_error){0}) == VIC_OK;
}

/* Many planes say the same thing in different numbers, and only the first is heard. */
static void note_once(void *context, const char *text) {
    const vic_run *run = ((const deconvolving *)context)->run;
    for (size_t i = 0; i < run->note_count; i++)
        if (strncmp(run->notes[i], text, strcspn(text, "0123456789")) == 0)
            return;
    vic_note(run->progress, "%s", text);
}

static vic_status deconvolve_planes(deconvolving *work, vic_error *error) {
    int planes = vic_plane_count(&work->axes), made = 0;
    work->progress =
        planes > 1 ? (vic_progress){advance_cube, note_once, work} : *work->run->progress;
    for (int plane = 0; plane < planes; plane++) {
        work->plane = plane;
        vic_error cause;
        vic_status status = deconvolve_plane(work, plane, planes > 1 ? &cause : error);
        if (status != VIC_OK && planes > 1)
            return VIC_FAIL(error, status, "%s: %s", VIC_PLANE_NAME(&work->axes, plane),
                            cause.message);
        VIC_TRY(status);
        made += work->run->results->planes[plane].figures.is_made;
    }
    return made ? VIC_OK
                : VIC_FAIL(error, VIC_BAD_INPUT, "the PSF %s is empty",
                           work->earlier->psfs[0]->path);
}

static vic_status write_products(deconvolving *work, vic_error *error) {
    vic_run *run = work->run;
    VIC_TRY(vic_apply_restoring_beam(run->results, work->restoring, 0, run->progress, error));
    if (!vic_choice(run->arguments, VIC_P_RESTORATION)) {
        vic_results_drop(run->results, "image");
        vic_results_drop(run->results, "alpha");
    }
    if (work->earlier->mask && !vic_uses_automask(run->arguments))
        vic_results_drop(run->results, "mask");
    vic_run_record record = work->record;
    vic_named_text parameters[VIC_PARAMETER_COUNT];
    record.parameter_count = vic_arguments_record(
        run->arguments, work->method ? work->method->chosen : NULL, parameters);
    record.parameters = parameters;
    record.results = run->results;
    record.notes = (const char *const *)run->notes;
    record.note_count = run->note_count;
    VIC_TRY(vic_advance(run->progress, "writing", 0, error));
    return vic_write_products(&record, &run->summary, error);
}

static void report(const deconvolving *work, FILE *out) {
    vic_plane_figures overall = vic_overall_figures(work->run->results, NULL);
    const vic_earlier_images *earlier = work->earlier;
    fprintf(out, "Read      %s and %s, with %s\n", earlier->residuals[0]->path,
            earlier->psfs[0]->path, VIC_COUNT_TEXT(vic_plane_count(&work->axes), "plane"));
    if (work->method && earlier->mask)
        fprintf(out, "Mask      %s\n", earlier->mask->path);
    if (work->method)
        fprintf(out, "Model     %s, after %s of %s%s\n", VIC_QUANTITY_TEXT(overall.flux, VIC_FLUX),
                VIC_COUNT_TEXT(overall.outcome.iterations, work->method->deconvolver.work),
                work->record.method, vic_words_for_stop(overall.outcome.stop_reason)->phrase);
    fprintf(out, "Residual  %s/beam rms, with a peak of %s/beam\n",
            VIC_QUANTITY_TEXT(overall.residual_rms, VIC_FLUX),
            VIC_QUANTITY_TEXT(overall.peak_residual, VIC_FLUX));
    fprintf(out, "Products  %s.* and %s.summary.json, in %.1f s\n", earlier->name, earlier->name,
            vic_seconds() - work->record.start);
}

static vic_status work_through(deconvolving *work, vic_error *error) {
    VIC_TRY(resume(work, error));
    VIC_TRY(deconvolve_planes(work, error));
    return write_products(work, error);
}

vic_status vic_run_deconvolve(vic_run *run, vic_error *error) {
    __attribute__((cleanup(deconvolving_clear)))
    deconvolving work = {run, *run->arguments, .record.start = vic_seconds()};
    VIC_TRY(prepare(&work, error));
    vic_status status = work_through(&work, error);
    vic_conclude_results(run->results, status, run->progress);
    VIC_TRY(status);
    report(&work, run->report);
    if (vic_overall_figures(run->results, NULL).outcome.unconverged)
        return vic_fail_unconverged(work.record.method, error);
    return VIC_OK;
}
