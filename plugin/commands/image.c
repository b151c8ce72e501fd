/* viclean image: from files to products. */
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/statistics.h"
#include "fits_io/file.h"
#include "fits_io/image_mask.h"
#include "measure/coverage.h"
#include "plugin/commands/commands.h"
#include "plugin/commands/imager_settings.h"
#include "plugin/commands/inputs.h"
#include "plugin/commands/paths.h"
#include "plugin/commands/wording.h"
#include "plugin/methods/methods.h"
#include "plugin/parameters/text.h"
#include "plugin/products/products.h"

/* What one run holds while it lasts. */
typedef struct {
    vic_imager_settings settings;
    vic_run_record record;
    char *name;
    const char **inputs;
    vic_method *method; /* NULL for the dirty image alone */
    vic_dataset *data;
    vic_visibilities *visibilities;
    uint8_t *mask;
    char column[VIC_NAME_SIZE]; /* empty unless it is the same in every file */
} imaging;

static void imaging_clear(imaging *work) {
    free(work->name);
    free(work->inputs);
    vic_method_free(work->method);
    vic_dataset_free(work->data);
    vic_visibilities_free(work->visibilities);
    free(work->mask);
}

/* NULL if memory runs out. */
static char *product_name(const vic_arguments *arguments) {
    const char *given = vic_text(arguments, VIC_P_IMAGENAME);
    const char *file = arguments->values[VIC_P_VIS].paths[0];
    if (given && given[strlen(given) - 1] != '/')
        return vic_new_text("%s", given);
    const char *folder = given ? given : "";
    vic_path_parts parts = vic_split_path(file);
    int length = parts.extension - parts.stem;
    bool is_only_dots = (int)strspn(file + parts.stem, ".") >= length;
    return is_only_dots ? vic_new_text("%sviclean", folder)
                        : vic_new_text("%s%.*s", folder, length, file + parts.stem);
}

/* Everything that can be refused without reading the data. */
static vic_status prepare(const vic_arguments *arguments, imaging *work, vic_error *error) {
    VIC_TRY(vic_imager_settings_from(arguments, &work->settings, error));
    const vic_setting *vis = &arguments->values[VIC_P_VIS];
    const char *network = vic_text(arguments, VIC_P_NETWORK);
    work->name = product_name(arguments);
    work->inputs = VIC_NEW(const char *, vis->count + 1);
    if (!work->name || !work->inputs)
        return VIC_OUT_OF_MEMORY(error);
    memcpy(work->inputs, vis->paths, vis->count * sizeof *vis->paths);
    work->inputs[vis->count] = network;

    if (!vic_stops_at_dirty(arguments)) {
        VIC_TRY(vic_method_create(arguments, vic_choice(arguments, VIC_P_DECONVOLVER), work->name,
                                  &work->method, error));
        work->settings.deconvolver = work->method->deconvolver;
    }
    vic_run_record *record = &work->record;
    record->name = work->name;
    record->inputs = work->inputs;
    record->input_count = vis->count + (network != NULL);
    record->method = vic_text(arguments, VIC_P_DECONVOLVER);
    record->mask_path = vic_text(arguments, VIC_P_MASK);
    VIC_TRY(vic_check_product_name(record->name, record->inputs, record->input_count,
                                   record->mask_path, error));

    if (record->mask_path && work->method) {
        VIC_AUTO_PTR(fitsfile) file = NULL;
        VIC_TRY(vic_fits_open(record->mask_path, &file, error));
    }
    return VIC_OK;
}

static vic_status read_data(const vic_run *run, imaging *work, vic_error *error) {
    double start = vic_seconds();
    VIC_AUTO_PTR(vic_inputs) inputs = NULL;
    VIC_TRY(vic_inputs_open(run->arguments, run->progress, &inputs, error));
    VIC_TRY(vic_inputs_load(inputs, run->arguments, run->progress, &work->visibilities, error));
    memcpy(work->column, inputs->sources[0]->observation.column, sizeof work->column);
    for (size_t i = 1; i < inputs->count; i++)
        if (strcmp(work->column, inputs->sources[i]->observation.column) != 0)
            *work->column = '\0';
    work->record.visibilities = work->visibilities;
    VIC_TRY(vic_dataset_of(work->visibilities, &work->data, error));
    work->record.reading_seconds = vic_seconds() - start;
    return VIC_OK;
}

static vic_status lay_out_image(const vic_run *run, imaging *work, vic_error *error) {
    if (work->method && work->method->prefer_geometry)
        VIC_TRY(work->method->prefer_geometry(work->method, work->data, run->progress,
                                              &work->settings.geometry, error));
    vic_geometry wanted = work->settings.geometry, *geometry = &work->settings.geometry;
    VIC_TRY(vic_dataset_geometry(work->data, wanted, geometry, error));
    if (!wanted.nx || !wanted.cell_x)
        vic_note(run->progress, "chose %s from the uv coverage", VIC_GEOMETRY_TEXT(*geometry));
    if (work->record.mask_path && work->method)
        VIC_TRY(vic_read_fits_mask(work->record.mask_path, *geometry,
                                   &work->visibilities->provenance.field, run->progress,
                                   &work->mask, error));
    work->record.mask = work->settings.mask = work->mask;
    return VIC_OK;
}

static vic_status make_images(vic_run *run, const imaging *work, vic_error *error) {
    vic_imager_settings settings = work->settings;
    VIC_AUTO_PTR(vic_device) gpu = NULL;
    VIC_TRY(vic_open_gpu(run->arguments, vic_imaging_workload(&settings, work->data), run->progress,
                         &gpu, error));
    if (gpu) {
        settings.device = gpu;
        vic_status status =
            vic_make_images(work->data, &settings, run->progress, &run->images, error);
        /* A failure of the GPU's is the cause of any other. */
        if (status == VIC_OK || status == VIC_CANCELLED || gpu->finish(gpu, error) == VIC_OK)
            return status;
        if (!vic_falls_back(run->arguments, error, run->progress))
            return error->status;
    }
    return vic_make_images(work->data, &work->settings, run->progress, &run->images, error);
}

/* A slip in the unit of --cell still gives an image, though a meaningless one. */
static void comment_on_cell(const vic_images *images, const vic_progress *progress) {
    vic_geometry grid = images->geometry;
    if (images->beam.minor < 2 * fmin(grid.cell_x, grid.cell_y))
        vic_note(progress, "the beam is under two pixels wide: viclean info suggests a finer cell");
    else if (images->beam.minor > 0.5 * fmax(grid.nx * grid.cell_x, grid.ny * grid.cell_y))
        vic_note(progress, "the beam fills the image: viclean info suggests a cell and size");
}

static const char *datacolumn_of(const char *column) {
    if (strcmp(column, "MODEL_DATA") == 0)
        return "model";
    return strcmp(column, "CORRECTED_DATA") == 0 ? "corrected" : *column ? "data" : NULL;
}

static vic_status write_products(vic_run *run, const imaging *work, vic_error *error) {
    vic_geometry geometry = run->images->geometry;
    char field[16], imsize[32], cell[64];
    snprintf(field, sizeof field, "%d", work->visibilities->provenance.field.id);
    snprintf(imsize, sizeof imsize, "%d,%d", geometry.nx, geometry.ny);
    snprintf(cell, sizeof cell, "%.12garcsec,%.12garcsec", geometry.cell_x / VIC_ARCSEC,
             geometry.cell_y / VIC_ARCSEC);
    const char *chosen[VIC_PARAMETER_COUNT] = {[VIC_P_FIELD] = field,
                                               [VIC_P_DATACOLUMN] = datacolumn_of(work->column),
                                               [VIC_P_IMSIZE] = imsize,
                                               [VIC_P_CELL] = cell};
    for (int id = 0; work->method && id < VIC_PARAMETER_COUNT; id++)
        if (work->method->chosen[id])
            chosen[id] = work->method->chosen[id];
    vic_run_record record = work->record;
    vic_named_text parameters[VIC_PARAMETER_COUNT];
    record.parameter_count = vic_arguments_record(run->arguments, chosen, parameters);
    record.parameters = parameters;
    record.images = run->images;
    record.notes = (const char *const *)run->notes;
    record.note_count = run->note_count;
    VIC_TRY(vic_advance(run->progress, "writing", 0, error));
    return vic_write_products(&record, &run->summary, error);
}

static void report_deconvolution(FILE *out, const vic_images *images, const imaging *work) {
    static const char *const reasons[] = {
        [VIC_STOP_DIRTY] = "",
        [VIC_STOP_NITER] = ", the most that --niter allows",
        [VIC_STOP_THRESHOLD] = ", down to the threshold",
        [VIC_STOP_NSIGMA] = ", down to --nsigma",
        [VIC_STOP_NOISE] = ", down to the noise",
        [VIC_STOP_STALLED] = ", until the residual no longer fell",
        [VIC_STOP_STEPS] = "",
        [VIC_STOP_CONVERGED] = "",
    };
    const char *noun = work->settings.deconvolver.work;
    fprintf(out, "Model     %s by %s, from %s%s\n", VIC_QUANTITY_TEXT(images->flux, VIC_FLUX),
            work->record.method, VIC_COUNT_TEXT(images->outcome.iterations, noun),
            reasons[images->outcome.stop_reason]);
    fprintf(out, "Residual  %s/beam rms; chi-squared %.4g a value\n",
            VIC_QUANTITY_TEXT(images->residual_rms, VIC_FLUX), images->chi_squared);
}

static void report(FILE *out, const vic_images *images, const imaging *work) {
    bool deconvolved = work->method;
    float peak =
        vic_peak(deconvolved ? images->image : images->dirty, vic_pixel_count(images->geometry));
    fprintf(out, "Image     %s, from %zu visibilities\n", VIC_GEOMETRY_TEXT(images->geometry),
            work->visibilities->usable_count);
    fprintf(out, "Beam      %s x %s at %.1f deg\n",
            VIC_QUANTITY_TEXT(images->beam.major, VIC_ANGLE),
            VIC_QUANTITY_TEXT(images->beam.minor, VIC_ANGLE), images->beam.angle / VIC_DEGREE);
    fprintf(out, "Peak      %s/beam%s; thermal noise %s/beam\n", VIC_QUANTITY_TEXT(peak, VIC_FLUX),
            deconvolved ? "" : " (dirty)", VIC_QUANTITY_TEXT(images->thermal_noise, VIC_FLUX));
    if (deconvolved)
        report_deconvolution(out, images, work);
    fprintf(out, "Products  %s.*.fits and %s.summary.json, in %.1f s\n", work->name, work->name,
            vic_seconds() - work->record.start);
    fprintf(out, "Picture   %s.png\n", work->name);
}

vic_status vic_run_image(vic_run *run, vic_error *error) {
    __attribute__((cleanup(imaging_clear))) imaging work = {.record.start = vic_seconds()};
    VIC_TRY(prepare(run->arguments, &work, error));
    VIC_TRY(read_data(run, &work, error));
    VIC_TRY(lay_out_image(run, &work, error));
    VIC_TRY(make_images(run, &work, error));
    if (run->arguments->given[VIC_P_SEED] && run->images->sample_count == 0)
        vic_note(run->progress, "--seed has no effect without --nsamples");
    if (run->arguments->given[VIC_P_CELL])
        comment_on_cell(run->images, run->progress);
    VIC_TRY(write_products(run, &work, error));
    report(run->report, run->images, &work);
    return VIC_OK;
}
