/* viclean compare: from the arguments to a contest, and from that to files. */
#include <stdlib.h>
#include <string.h>

#include "base/statistics.h"
#include "config.h"
#include "fits_io/image.h"
#include "measure/coverage.h"
#include "plugin/compare/comparison.h"
#include "plugin/files/image_file.h"
#include "plugin/masks/masks.h"
#include "plugin/parameters/names.h"
#include "plugin/parameters/text.h"
#include "plugin/parameters/wording.h"
#include "plugin/products/image_product.h"
#include "plugin/products/staging.h"
#include "plugin/products/summary.h"
#include "plugin/run/imager_settings.h"
#include "plugin/run/inputs.h"
#include "plugin/run/paths.h"
#include "plugin/selfcal/selfcal.h"

enum {
    COMPARISON_FORMAT = 1
};

static void vic_comparison_free(vic_comparison *c) {
    if (!c)
        return;
    for (int k = 0; k < c->count; k++) {
        vic_method_free(c->entrants[k].method);
        vic_images_free(c->entrants[k].images);
    }
    vic_dataset_free(c->data);
    free(c->name);
    free(c->truth);
    free(c->truth_at_beam);
    free(c);
}
VIC_DEFINE_AUTO(vic_comparison)

static bool has_entrant(const vic_comparison *c, const char *const *names) {
    for (int k = 0; k < c->count; k++)
        if (vic_index_of(c->entrants[k].method->name, names) >= 0)
            return true;
    return false;
}

static vic_status enrol(const vic_arguments *arguments, vic_comparison *c, vic_error *error) {
    VIC_AUTO char *list = vic_new_text("%s", vic_text(arguments, VIC_P_DECONVOLVERS));
    if (!list)
        return VIC_OUT_OF_MEMORY(error);
    for (char *rest = list, *name; (name = strtok_r(rest, ", []'\"", &rest));) {
        int id = vic_index_of(name, vic_method_names);
        if (id < 0)
            return VIC_FAIL(error, VIC_BAD_PARAMETER, "--deconvolvers has '%s', which is not %s",
                            name, VIC_NAMES_TEXT(vic_method_names));
        if (has_entrant(c, (const char *[]){vic_method_names[id], NULL}))
            return VIC_FAIL(error, VIC_BAD_PARAMETER, "--deconvolvers has %s twice", name);
        VIC_TRY(vic_method_create(arguments, id, NULL, &c->entrants[c->count].method, error));
        c->count++;
    }
    return c->count ? VIC_OK : VIC_FAIL(error, VIC_BAD_PARAMETER, "--deconvolvers names none");
}

static bool is_for_an_entrant(const vic_comparison *c, int id) {
    const vic_parameter *p = &vic_table[id].shown;
    if (id == VIC_P_NITER)
        return c->count > 1 || c->entrants->method->id != VIC_METHOD_VICDDPM;
    return !p->needs || strcmp(p->needs, "deconvolver") != 0 || has_entrant(c, p->needed_values);
}

static vic_status check_arguments(const vic_arguments *arguments, const vic_comparison *c,
                                  vic_error *error) {
    if (vic_choice(arguments, VIC_P_GRIDDER) == VIC_GRIDDER_MOSAIC)
        return VIC_FAIL(error, VIC_BAD_PARAMETER,
                        "compare does not take a mosaic: choose one pointing with --field");
    for (int id = 0; id < VIC_PARAMETER_COUNT; id++)
        if (arguments->given[id] && !is_for_an_entrant(c, id))
            return VIC_FAIL(error, VIC_BAD_PARAMETER,
                            "--%s has no effect on any of --deconvolvers %s",
                            vic_table[id].shown.name, vic_text(arguments, VIC_P_DECONVOLVERS));
    return VIC_OK;
}

static vic_status read_data(const vic_run *run, vic_comparison *c, vic_error *error) {
    VIC_AUTO_PTR(vic_inputs) inputs = NULL;
    VIC_AUTO_PTR(vic_planes) planes = NULL;
    VIC_TRY(vic_inputs_open(run->arguments, run->progress, &inputs, error));
    VIC_TRY(vic_inputs_planes(inputs, run->arguments, run->progress, &planes, error));
    VIC_TRY(vic_planes_read_all(planes, 0, VIC_ALONE, run->progress, &c->data, error));
    if (!c->data->whole)
        return VIC_FAIL(
            error, VIC_TOO_LARGE,
            "compare needs all the visibilities in memory: select fewer, as with --spw");
    return VIC_OK;
}

static vic_status choose_geometry(const vic_run *run, const vic_comparison *c,
                                  const vic_image_file *truth, bool has_mask,
                                  vic_geometry *geometry, vic_error *error) {
    if (truth && truth->has_sky && !geometry->nx && geometry->cell_x == 0) {
        *geometry = truth->axes.geometry;
        geometry->nx = VIC_ROUND_UP(geometry->nx, 2);
        geometry->ny = VIC_ROUND_UP(geometry->ny, 2);
    }
    for (const vic_entrant *e = c->entrants; e < c->entrants + c->count; e++)
        if (e->method->prefer_geometry)
            VIC_TRY(e->method->prefer_geometry(e->method, c->data, run->progress, geometry, error));
    if (vic_selfcal_sizes_image(run->arguments) && !has_mask)
        return VIC_OK;
    return vic_dataset_geometry(c->data, *geometry, geometry, error);
}

/* Each entrant keeps its images while the others run, and withholding copies the data. */
static vic_status check_memory(const vic_arguments *arguments, const vic_comparison *c,
                               vic_imager_settings settings, vic_error *error) {
    const double kept_bytes = 28;
    double most = 0, copies = vic_number(arguments, VIC_P_WITHHOLD, 0) > 0 ? 2.5 : 1;
    for (const vic_entrant *e = c->entrants; e < c->entrants + c->count; e++) {
        settings.deconvolver = e->method->deconvolver;
        most = fmax(most, vic_imaging_bytes(&settings));
    }
    vic_geometry g = settings.geometry;
    return vic_require_memory(most + kept_bytes * c->count * (double)vic_pixel_count(g) +
                                  copies * vic_visibility_bytes(arguments, c->data->whole),
                              error, "comparing these methods on %d x %d pixels", g.nx, g.ny);
}

static vic_status score(const vic_run *run, vic_comparison *c, vic_image_file *file,
                        vic_error *error) {
    /* The first entrant is last, so that the truth stays as it is for that one. */
    for (int k = c->count - 1; k >= 0; k--) {
        vic_entrant *e = &c->entrants[k];
        e->likeness = e->likeness_at_beam = (vic_likeness){NAN, NAN, NAN};
        if (!file)
            continue;
        vic_geometry g = e->images->geometry;
        size_t pixels = vic_pixel_count(g);
        VIC_AUTO float *blurred = VIC_NEW(float, pixels);
        if (!c->truth) {
            c->truth = VIC_NEW(float, pixels);
            c->truth_at_beam = VIC_NEW(float, pixels);
        }
        if (!blurred || !c->truth || !c->truth_at_beam)
            return VIC_OUT_OF_MEMORY(error);
        VIC_TRY(vic_image_file_regrid(file, 0, VIC_REGRID_FLUX, g, &c->data->provenance.field,
                                      c->truth, error));
        double scale = vic_image_file_flux_scale(file, 0);
        vic_multiply(c->truth, pixels, scale > 0 ? scale : 1);
        if (vic_peak(c->truth, pixels) == 0)
            return VIC_FAIL(error, VIC_BAD_INPUT, "%s has no emission within the image",
                            file->path);
        if (vic_selfcal_sizes_image(run->arguments)) /* which loses the source's position */
            VIC_TRY(vic_align_truth(e->images->model, g, c->truth, error));
        VIC_TRY(vic_convolve_with_beam(e->images->beam, g, c->truth, c->truth_at_beam, error));
        VIC_TRY(vic_convolve_with_beam(e->images->beam, g, e->images->model, blurred, error));
        e->likeness = vic_score_image(e->images->model, c->truth, g);
        e->likeness_at_beam = vic_score_image(blurred, c->truth_at_beam, g);
    }
    return VIC_OK;
}

static json_t *summarise(const vic_run *run, const vic_comparison *c) {
    const vic_provenance *provenance = &c->data->provenance;
    char description[256];
    snprintf(description, sizeof description, "%zu visibilities at %s, on %s",
             c->data->usable_count, VIC_QUANTITY_TEXT(provenance->frequency, VIC_FREQUENCY),
             VIC_GEOMETRY_TEXT(c->entrants->images->geometry));
    json_t *parameters = json_object(), *notes = json_array();
    vic_named_text record[VIC_PARAMETER_COUNT];
    size_t count = vic_arguments_record(run->arguments, NULL, record);
    for (size_t k = 0; k < count; k++) {
        vic_parameter_id id;
        if (vic_find_parameter_id(VIC_COMMAND_COMPARE, record[k].name, &id, &(vic_error){0}) ==
                VIC_OK &&
            is_for_an_entrant(c, id))
            json_object_set_new(parameters, record[k].name, vic_json_text(record[k].value));
    }
    for (size_t k = 0; k < run->note_count; k++)
        json_array_append_new(notes, vic_json_text(run->notes[k]));
    return json_pack("{si ss so so ss so s[] so so}", "format", COMPARISON_FORMAT, "program",
                     PACKAGE_STRING, "imagename", vic_json_text(c->name), "object",
                     vic_json_text(provenance->field.name), "description", description, "scores",
                     vic_comparison_scores(c), "products", "parameters", parameters, "notes",
                     notes);
}

static vic_status stage(const vic_run *run, const vic_comparison *c, vic_staging *staging,
                        json_t *summary, const char *suffix, const char **path, vic_error *error) {
    VIC_AUTO char *target = vic_new_text("%s%s", c->name, suffix);
    if (target && vic_same_file(target, vic_text(run->arguments, VIC_P_TRUTH)))
        return VIC_FAIL(error, VIC_BAD_PARAMETER,
                        "%s is an input, and would be replaced: choose another imagename", target);
    json_array_append_new(json_object_get(summary, "products"), json_string(suffix));
    return vic_staging_add(staging, suffix, false, path, error);
}

static const char *model_suffix(const char *method, char suffix[48]) {
    snprintf(suffix, 48, ".compare.%s.fits", method);
    return suffix;
}
#define MODEL_SUFFIX(method) model_suffix(method, (char[48]){0})

/* Those of an earlier comparison, which had other entrants. */
static vic_status retire_other_models(const vic_run *run, const vic_comparison *c,
                                      vic_staging *staging, vic_error *error) {
    vic_staging_hold(staging);
    for (const char *const *method = vic_method_names; *method; method++) {
        VIC_AUTO char *path = vic_new_text("%s%s", c->name, MODEL_SUFFIX(*method));
        if (path && !has_entrant(c, (const char *[]){*method, NULL}) &&
            !vic_same_file(path, vic_text(run->arguments, VIC_P_TRUTH)) &&
            vic_is_image_product(path, "model"))
            VIC_TRY(vic_staging_retire(staging, MODEL_SUFFIX(*method), error));
    }
    return VIC_OK;
}

static vic_status write_files(vic_run *run, const vic_comparison *c, vic_staging *staging,
                              json_t *summary, vic_error *error) {
    const char *model, *figure, *page, *record;
    for (const vic_entrant *e = c->entrants; e < c->entrants + c->count; e++) {
        VIC_TRY(stage(run, c, staging, summary, MODEL_SUFFIX(e->method->name), &model, error));
        vic_image_header header = {e->images->geometry, &c->data->provenance, "model",
                                   .unit = "Jy/pixel"};
        VIC_TRY(vic_write_fits_image(model, &header, e->images->model, error));
    }
    VIC_TRY(stage(run, c, staging, summary, ".compare.png", &figure, error));
    VIC_TRY(stage(run, c, staging, summary, ".compare.html", &page, error));
    VIC_TRY(stage(run, c, staging, summary, ".compare.json", &record, error));
    VIC_TRY(vic_write_comparison_figure(c, figure, error));
    VIC_TRY(vic_write_comparison_page(summary, figure, page, error));
    if (!(run->summary = json_dumps(summary, JSON_INDENT(2) | JSON_REAL_PRECISION(15))))
        return VIC_OUT_OF_MEMORY(error);
    VIC_TRY(vic_write_bytes(record, run->summary, strlen(run->summary), "", error));
    return retire_other_models(run, c, staging, error);
}

vic_status vic_run_compare(vic_run *run, vic_error *error) {
    const vic_arguments *arguments = run->arguments;
    VIC_AUTO_PTR(vic_comparison) c = VIC_NEW_ZEROED(vic_comparison, 1);
    VIC_AUTO_PTR(vic_staging) staging = NULL;
    VIC_AUTO_PTR(vic_image_file) truth = NULL;
    VIC_AUTO_PTR(vic_masks) masks = NULL;
    VIC_AUTO uint8_t *mask = NULL;
    const vic_setting *vis = &arguments->values[VIC_P_VIS];
    if (!c || !(c->name = vic_product_name(vic_text(arguments, VIC_P_COMPARISON_NAME),
                                           vis->count ? vis->paths[0] : "")))
        return VIC_OUT_OF_MEMORY(error);
    if (vic_stops_at_dirty(arguments))
        return VIC_FAIL(error, VIC_BAD_PARAMETER, "--niter 0 leaves nothing to compare");
    vic_imager_settings settings;
    VIC_TRY(vic_imager_settings_from(arguments, &settings, error));
    VIC_TRY(enrol(arguments, c, error));
    VIC_TRY(check_arguments(arguments, c, error));
    VIC_TRY(vic_staging_begin(c->name, &staging, error));
    VIC_TRY(vic_masks_open(&arguments->values[VIC_P_MASK], &masks, error));
    if (arguments->given[VIC_P_TRUTH])
        VIC_TRY(vic_image_file_open(vic_text(arguments, VIC_P_TRUTH), &truth, error));

    VIC_TRY(read_data(run, c, error));
    VIC_TRY(choose_geometry(run, c, truth, masks, &settings.geometry, error));
    VIC_TRY(check_memory(arguments, c, settings, error));
    vic_image_axes axes = {.geometry = settings.geometry,
                           .provenance = c->data->provenance,
                           .channel_count = 1,
                           .stokes_count = 1};
    if (masks)
        VIC_TRY(vic_masks_draw(masks, &axes, 0, run->progress, &mask, error));
    settings.mask = mask;
    VIC_TRY(vic_hold_contest(run, settings, c, error));
    VIC_TRY(score(run, c, truth, error));

    json_auto_t *summary = summarise(run, c);
    if (!summary)
        return VIC_OUT_OF_MEMORY(error);
    VIC_TRY(vic_staging_commit(staging, write_files(run, c, staging, summary, error), error));
    vic_print_scores(run->report, json_object_get(summary, "scores"));
    fprintf(run->report, "Page      %s.compare.html\nPicture   %s.compare.png\n", c->name, c->name);
    return VIC_OK;
}
