/* viclean image: from files to products. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/clock.h"
#include "plugin/image/imaging.h"
#include "plugin/image/save_model.h"
#include "plugin/methods/usemask.h"
#include "plugin/products/resume.h"
#include "plugin/products/staging.h"
#include "plugin/run/imager_settings.h"
#include "plugin/run/paths.h"
#include "plugin/run/resumable.h"
#include "plugin/selfcal/selfcal.h"

static void imaging_clear(vic_imaging *work) {
    vic_weighter_free(work->weighter);
    free(work->pattern);
    vic_dataset_free(work->probe);
    vic_planes_free(work->planes);
    vic_inputs_free(work->inputs);
    vic_image_file_free(work->pattern_file);
    vic_masks_free(work->masks);
    vic_setting_clear(&work->earlier_mask);
    vic_start_model_free(work->start);
    vic_method_free(work->method);
    free(work->protected_files);
    free(work->name);
}

/* Ranks that were given different jobs, as in a farm of tasks, each do their own. */
static vic_status join_ranks(vic_imaging *work, vic_error *error) {
    work->mpi.ranks = VIC_ALONE;
    if (!vic_mpi_is_offered())
        return VIC_OK;
    VIC_TRY(vic_join_mpi(&work->mpi, error));
    char folder[PATH_MAX] = "";
    size_t length = getcwd(folder, sizeof folder) ? strlen(folder) : 0;
    unsigned long job = crc32_z(0, (const Bytef *)folder, length);
    for (int id = 0; id < VIC_PARAMETER_COUNT; id++) {
        const char *text = vic_text(work->arguments, id);
        if (text && id != VIC_P_THREADS && id != VIC_P_DEVICE && id != VIC_P_QUIET)
            job = crc32_z(job, (const Bytef *)text, strlen(text) + 1);
    }
    vic_ranks ranks = work->mpi.ranks;
    double first = ranks.rank ? 0 : (double)job;
    vic_sum_doubles_over_ranks(ranks, &first, 1);
    double others = first != (double)job;
    vic_sum_doubles_over_ranks(ranks, &others, 1);
    if (others) {
        work->mpi.leave();
        work->mpi = (vic_mpi){.ranks = VIC_ALONE};
    }
    if (work->mpi.ranks.rank)
        work->progress.note = NULL;
    return VIC_OK;
}

static vic_status list_protected_files(vic_imaging *work, vic_error *error) {
    const vic_setting *values = work->arguments->values;
    const vic_setting *lists[2] = {&values[VIC_P_VIS], &values[VIC_P_STARTMODEL]};
    const char *others[] = {values[VIC_P_NETWORK].text, values[VIC_P_PBIMAGE].text,
                            values[VIC_P_PRIORIMAGE].text};
    const char **files = work->protected_files =
        VIC_NEW(const char *, lists[0]->count + lists[1]->count + VIC_COUNT(others));
    if (!files)
        return VIC_OUT_OF_MEMORY(error);
    size_t count = 0;
    for (size_t list = 0; list < 2; list++)
        for (size_t i = 0; i < lists[list]->count; i++)
            files[count++] = lists[list]->paths[i];
    for (size_t i = 0; i < VIC_COUNT(others); i++)
        files[count++] = others[i];
    work->record.inputs = files;
    work->record.input_count = count;
    return VIC_OK;
}

/* A restart leaves the earlier mask, and unless there is another, goes on as if --mask named it. */
static vic_status adopt_earlier_mask(vic_imaging *work, vic_error *error) {
    const vic_arguments *given = work->arguments;
    vic_usemask usemask = vic_choice(given, VIC_P_USEMASK);
    bool is_dirty = vic_stops_at_dirty(given), grows = !is_dirty && usemask == VIC_USEMASK_AUTO;
    char path[PATH_MAX];
    if (!vic_choice(given, VIC_P_RESTART) || !vic_find_earlier_image(&work->record, "mask", path) ||
        (!is_dirty && (given->given[VIC_P_MASK] || usemask == VIC_USEMASK_PB)))
        return VIC_OK;
    bool selects_some, selects_all;
    VIC_TRY(vic_survey_mask(path, &selects_some, &selects_all, error));
    work->record.replaces_mask = grows;
    if (!is_dirty && (selects_all || (grows && !selects_some)))
        return VIC_OK;
    VIC_TRY(vic_add_paths(path, &work->earlier_mask, error));
    work->amended = *given;
    work->amended.values[VIC_P_MASK] = work->earlier_mask;
    work->amended.given[VIC_P_MASK] = true;
    work->arguments = &work->amended;
    if (!is_dirty)
        vic_note(&work->progress, "going on with the mask %s", path);
    return VIC_OK;
}

static vic_status plan_products(vic_imaging *work, vic_error *error) {
    const vic_arguments *arguments = work->arguments;
    vic_run_record *record = &work->record;
    record->name = work->name = vic_product_name(vic_text(arguments, VIC_P_IMAGENAME),
                                                 arguments->values[VIC_P_VIS].paths[0]);
    if (!work->name)
        return VIC_OUT_OF_MEMORY(error);
    record->format =
        work->run->writes_nothing ? VIC_PRODUCTS_NONE : vic_choice(arguments, VIC_P_FORMAT);
    record->method = vic_text(arguments, VIC_P_DECONVOLVER);
    record->names_terms = vic_choice(arguments, VIC_P_DECONVOLVER) == VIC_METHOD_MTMFS;
    record->shows_model = vic_selfcal_sizes_image(arguments);
    record->pblimit = vic_number(arguments, VIC_P_PBLIMIT, 0);
    if (record->format != VIC_PRODUCTS_NONE)
        vic_recover_products(work->name);
    VIC_TRY(adopt_earlier_mask(work, error));
    const vic_setting *masks = &work->arguments->values[VIC_P_MASK];
    record->masks = (const char *const *)masks->paths;
    record->mask_count = masks->count;
    VIC_TRY(list_protected_files(work, error));
    return vic_choice(arguments, VIC_P_CALCRES) ? vic_check_products(record, error) : VIC_OK;
}

static vic_status check_saving(const vic_imaging *work, vic_error *error) {
    if (!vic_choice(work->arguments, VIC_P_CALCRES) && (work->method || !work->start))
        return VIC_FAIL(error, VIC_BAD_PARAMETER,
                        "--no-calcres only saves a model: it needs --niter 0, and --startmodel, or "
                        "--restart with a model under the name %s",
                        work->name);
    if (vic_saves_model(work->arguments) && !work->method && !work->start)
        vic_note(&work->progress, "there is no model to save, so MODEL_DATA is left as it is");
    return VIC_OK;
}

/* Everything that can be refused without reading the data. */
static vic_status prepare(vic_imaging *work, vic_error *error) {
    VIC_TRY(plan_products(work, error));
    const vic_arguments *arguments = work->arguments;
    VIC_TRY(vic_imager_settings_from(arguments, &work->settings, error));
    VIC_TRY(
        vic_read_restoring_beam(vic_text(arguments, VIC_P_RESTORINGBEAM), &work->restoring, error));
    if (work->settings.pbcor && !vic_choice(arguments, VIC_P_RESTORATION))
        return VIC_FAIL(error, VIC_BAD_PARAMETER,
                        "--pbcor corrects the restored image: leave out --no-restoration");
    vic_product_format format = work->record.format;
    work->settings.wants_primary_beam |= format == VIC_PRODUCTS_CASA || format == VIC_PRODUCTS_BOTH;
    if (!vic_stops_at_dirty(arguments)) {
        VIC_TRY(vic_method_create(arguments, vic_choice(arguments, VIC_P_DECONVOLVER),
                                  format == VIC_PRODUCTS_NONE ? NULL : work->name, &work->method,
                                  error));
        work->settings.deconvolver = work->method->deconvolver;
        VIC_TRY(vic_masks_open(&arguments->values[VIC_P_MASK], &work->masks, error));
    }
    vic_geometry given = work->settings.geometry;
    if (vic_choice(arguments, VIC_P_CALCRES))
        VIC_TRY(vic_require_memory(vic_imaging_bytes(&work->settings), error,
                                   "imaging %d x %d pixels in this way", given.nx, given.ny));
    if (vic_text(arguments, VIC_P_PBIMAGE))
        VIC_TRY(
            vic_image_file_open(vic_text(arguments, VIC_P_PBIMAGE), &work->pattern_file, error));
    VIC_TRY(vic_start_model_open(arguments, &work->record, &work->start, error));
    if (work->start && work->start->is_earlier_run)
        vic_note(&work->progress, "going on from the model %s", work->start->terms[0]->path);
    return check_saving(work, error);
}

/* A slip in the unit of --cell still gives an image, though a meaningless one. */
static void comment_on_cell(vic_geometry grid, vic_beam beam, const vic_progress *progress) {
    if (beam.minor < 2 * fmin(grid.cell_x, grid.cell_y))
        vic_note(progress, "the beam is under two pixels wide: viclean info suggests a finer cell");
    else if (beam.minor > 0.5 * fmax(grid.nx * grid.cell_x, grid.ny * grid.cell_y))
        vic_note(progress, "the beam fills the image: viclean info suggests a cell and size");
}

static void comment_on_results(const vic_imaging *work) {
    const vic_results *results = work->run->results;
    vic_plane_figures overall = vic_overall_figures(results, NULL);
    vic_tell_plane_notes(results, &work->progress);
    if (work->arguments->given[VIC_P_SEED] && work->method &&
        work->method->id == VIC_METHOD_VICDDPM && overall.sample_count == 0 &&
        !vic_self_calibrates(work->arguments))
        vic_note(&work->progress, "--seed has no effect without --nsamples");
    if (work->arguments->given[VIC_P_CELL])
        comment_on_cell(results->axes.geometry, overall.beam, &work->progress);
}

/* NULL unless it is the same in every file. */
static const char *datacolumn_of(const vic_inputs *inputs) {
    const char *column = inputs->sources[0]->observation.column;
    for (size_t i = 1; i < inputs->count; i++)
        if (strcmp(column, inputs->sources[i]->observation.column) != 0)
            return NULL;
    if (strcmp(column, "MODEL_DATA") == 0)
        return "model";
    return strcmp(column, "CORRECTED_DATA") == 0 ? "corrected" : *column ? "data" : NULL;
}

static vic_status write_products(const vic_imaging *work, vic_error *error) {
    vic_run *run = work->run;
    vic_geometry geometry = run->results->axes.geometry;
    char field[16], imsize[32], cell[64];
    snprintf(field, sizeof field, "%d", work->axes.provenance.field.id);
    snprintf(imsize, sizeof imsize, "%d,%d", geometry.nx, geometry.ny);
    snprintf(cell, sizeof cell, "%.12garcsec,%.12garcsec", geometry.cell_x / VIC_ARCSEC,
             geometry.cell_y / VIC_ARCSEC);
    const char *chosen[VIC_PARAMETER_COUNT] = {
        [VIC_P_FIELD] = work->settings.gridder == VIC_GRIDDER_MOSAIC ? NULL : field,
        [VIC_P_DATACOLUMN] = datacolumn_of(work->inputs),
        [VIC_P_IMSIZE] = imsize,
        [VIC_P_CELL] = cell};
    for (int id = 0; work->method && id < VIC_PARAMETER_COUNT; id++)
        if (work->method->chosen[id])
            chosen[id] = work->method->chosen[id];
    vic_run_record record = work->record;
    vic_named_text parameters[VIC_PARAMETER_COUNT];
    record.parameter_count = vic_arguments_record(work->arguments, chosen, parameters);
    record.parameters = parameters;
    record.results = run->results;
    record.notes = (const char *const *)run->notes;
    record.note_count = run->note_count;
    VIC_TRY(vic_advance(&work->progress, "writing", 0, error));
    return vic_write_products(&record, &run->summary, error);
}

/* The first rank's part, once it has all the planes. */
static vic_status finish(const vic_imaging *work, vic_error *error) {
    vic_results *results = work->run->results;
    comment_on_results(work);
    VIC_TRY(vic_apply_restoring_beam(results, work->restoring, work->settings.pblimit,
                                     &work->progress, error));
    if (!vic_choice(work->arguments, VIC_P_RESTORATION)) {
        vic_results_drop(results, "image");
        vic_results_drop(results, "alpha");
    }
    VIC_TRY(write_products(work, error));
    vic_conclude_results(results, VIC_OK, NULL);
    vic_report_imaging(work, work->run->report);
    return VIC_OK;
}

/* Ranks that make each plane together would have to agree on which are finished. */
static vic_status begin_results(const vic_imaging *work, vic_error *error) {
    const char *scratch = work->record.format == VIC_PRODUCTS_NONE ? NULL : work->name;
    VIC_TRY(vic_results_create(&work->axes, scratch, &work->run->results, error));
    if (!work->is_cube && work->mpi.ranks.count > 1)
        return VIC_OK;
    const char *models[VIC_MAX_TERMS] = {0};
    for (int k = 0; work->start && k < work->start->term_count; k++)
        models[k] = work->start->terms[k]->path;
    vic_job_identity job = {work->arguments, &work->record, models, VIC_COUNT(models),
                            work->mpi.ranks};
    return vic_make_resumable(work->run->results, job, &work->progress, error);
}

/* A mosaic's model can be saved only through its primary beam, which takes the images to find. */
static vic_status work_through(vic_imaging *work, vic_error *error) {
    bool writes = vic_choice(work->arguments, VIC_P_CALCRES);
    VIC_TRY(prepare(work, error));
    VIC_TRY(vic_open_imaging_data(work, error));
    if (writes || !vic_adopt_model_grid(work)) {
        VIC_TRY(vic_lay_out_image(work, error));
        VIC_TRY(begin_results(work, error));
        VIC_TRY(vic_make_planes(work, error));
        VIC_TRY(vic_gather_planes(work, error));
    }
    if (work->mpi.ranks.rank)
        return VIC_OK;
    if (writes)
        VIC_TRY(finish(work, error));
    return vic_save_run_model(work, error);
}

vic_status vic_run_image(vic_run *run, vic_error *error) {
    __attribute__((cleanup(imaging_clear))) vic_imaging work = {.run = run,
                                                                .arguments = run->arguments,
                                                                .progress = *run->progress,
                                                                .record.start = vic_seconds()};
    VIC_TRY(join_ranks(&work, error));
    vic_status status = work_through(&work, error);
    if (status == VIC_OK)
        status = vic_share_summary(&work, error);
    vic_conclude_results(run->results, status, &work.progress);
    VIC_TRY(status);
    double unconverged =
        run->results && vic_overall_figures(run->results, NULL).outcome.unconverged;
    vic_sum_doubles_over_ranks(work.mpi.ranks, &unconverged, 1);
    if (work.mpi.leave)
        work.mpi.leave();
    return unconverged ? vic_fail_unconverged(work.record.method, error) : VIC_OK;
}
