#include "plugin/structure/finished_run.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "plugin/products/staging.h"
#include "prox/stored.h"

static const char *join(const char *name, const char *suffix, char *path) {
    snprintf(path, PATH_MAX, "%s%s", name, suffix);
    return path;
}

#define PATH_OF(run, suffix) join((run)->name, suffix, (char[PATH_MAX]){0})

void vic_finished_run_clear(vic_finished_run *run) {
    free(run->name);
    json_decref(run->summary);
    vic_image_file_free(run->file);
    free(run->image);
    free(run->stored);
}

/* Takes suffixes off the name until it is that of a summary. */
static vic_status read_summary(const char *name, vic_finished_run *run, vic_error *error) {
    if (!(run->name = strdup(name)))
        return VIC_OUT_OF_MEMORY(error);
    vic_recover_products(name);
    bool is_product = access(name, F_OK) == 0;
    while (access(PATH_OF(run, ".summary.json"), F_OK) != 0) {
        char *dot = strrchr(run->name, '.');
        if (!is_product || !dot || strchr(dot, '/'))
            return VIC_FAIL(
                error, VIC_BAD_INPUT,
                "there is no %s.summary.json: name a finished run as its --imagename did", name);
        *dot = '\0';
    }
    run->summary = json_load_file(PATH_OF(run, ".summary.json"), 0, NULL);
    if (!json_is_array(json_object_get(run->summary, "products")))
        return VIC_FAIL(error, VIC_BAD_INPUT, "%s.summary.json cannot be read as a run's summary",
                        run->name);
    const char *method = json_string_value(json_object_get(run->summary, "deconvolver"));
    run->method = method ? method : "no deconvolver";
    return VIC_OK;
}

/* A file that the summary does not list is left over from another run. */
static bool lists(const vic_finished_run *run, const char *suffix) {
    const json_t *products = json_object_get(run->summary, "products");
    for (size_t i = 0; i < json_array_size(products); i++) {
        const char *listed = json_string_value(json_array_get(products, i));
        if (listed && strcmp(listed, suffix) == 0)
            return true;
    }
    return false;
}

static double figure(const void *object, const char *name) {
    const json_t *value = json_object_get(object, name);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static vic_status read_layer(const vic_finished_run *run, int layer, float *pixels,
                             vic_error *error) {
    return vic_image_file_read(run->file, layer * vic_plane_count(&run->file->axes) + run->plane,
                               pixels, error);
}

vic_status vic_read_sample(const vic_finished_run *run, int sample, float *pixels,
                           vic_error *error) {
    return read_layer(run, sample, pixels, error);
}

static vic_status read_minimum(vic_finished_run *run, const json_t *figures, int layers,
                               vic_error *error) {
    if (layers != VIC_STORED_PLANES)
        return VIC_FAIL(error, VIC_BAD_INPUT, "%s is not as viclean wrote it", run->file->path);
    if (!(run->stored = VIC_NEW(float, (VIC_STORED_PLANES + 4) * run->pixels)))
        return VIC_OUT_OF_MEMORY(error);
    for (int layer = 0; layer < layers; layer++)
        VIC_TRY(read_layer(run, layer, run->stored + layer * run->pixels, error));
    vic_geometry g = run->file->axes.geometry;
    VIC_TRY(vic_recall_minimum(run->stored, g.nx, g.ny, figure, figures,
                               PATH_OF(run, ".summary.json"), &run->minimum, error));
    for (size_t i = 0; i < run->pixels; i++)
        run->image[i] = (float)(run->minimum.x[i] * run->minimum.noise);
    return VIC_OK;
}

static vic_status read_mean(vic_finished_run *run, int layers, vic_error *error) {
    if (layers < 2)
        return VIC_FAIL(error, VIC_BAD_INPUT,
                        "%s has only one sample: run again with --nsamples 32", run->name);
    run->sample_count = layers;
    VIC_AUTO_PTR(vic_image_file) model = NULL;
    const char *suffix = lists(run, ".model.fits") ? ".model.fits" : ".model";
    VIC_TRY(vic_image_file_open(PATH_OF(run, suffix), &model, error));
    if (vic_pixel_count(model->axes.geometry) != run->pixels || run->plane >= model->plane_count)
        return VIC_FAIL(error, VIC_BAD_INPUT, "%s does not match its samples", model->path);
    return vic_image_file_read(model, run->plane, run->image, error);
}

static vic_status choose_plane(vic_finished_run *run, int plane, const json_t **figures,
                               vic_error *error) {
    int count = vic_plane_count(&run->file->axes);
    if (plane >= count || (plane < 0 && count > 1))
        return VIC_FAIL(error, VIC_BAD_PARAMETER, "%s has %d plane%s: give --plane from 0 to %d",
                        run->name, count, count > 1 ? "s" : "", count - 1);
    run->plane = VIC_MAX(plane, 0);
    *figures = count > 1 ? json_array_get(json_object_get(run->summary, "planes"), run->plane)
                         : run->summary;
    double noise = figure(*figures, "deconvolver_noise");
    if (!(noise > 0))
        return VIC_FAIL(error, VIC_BAD_INPUT, "plane %d of %s has no data", run->plane, run->name);
    const json_t *beam = json_object_get(*figures, "beam");
    double area = vic_beam_area((vic_beam){figure(beam, "major_arcsec") * VIC_ARCSEC,
                                           figure(beam, "minor_arcsec") * VIC_ARCSEC, 0},
                                run->file->axes.geometry);
    run->pixel_noise = noise / fmax(area, 1);
    return VIC_OK;
}

vic_status vic_open_finished_run(const char *name, int plane, vic_finished_run *run,
                                 vic_error *error) {
    VIC_TRY(read_summary(name, run, error));
    bool has_minimum = lists(run, ".posterior.fits");
    if (!has_minimum && !lists(run, ".samples.fits"))
        return VIC_FAIL(error, VIC_BAD_INPUT,
                        "%s was made with %s and kept no posterior: run again with --deconvolver "
                        "sara, or with vicddpm or mcmc and --nsamples 32",
                        run->name, run->method);
    VIC_TRY(vic_image_file_open(PATH_OF(run, has_minimum ? ".posterior.fits" : ".samples.fits"),
                                &run->file, error));
    vic_geometry g = run->file->axes.geometry;
    if (g.nx % 2 || g.ny % 2)
        return VIC_FAIL(error, VIC_BAD_INPUT, "%s has an odd side", run->file->path);
    const json_t *figures;
    VIC_TRY(choose_plane(run, plane, &figures, error));
    run->pixels = vic_pixel_count(g);
    double pixel_bytes = has_minimum ? 200 : 40;
    VIC_TRY(vic_require_memory(pixel_bytes * (double)run->pixels, error, "testing %d x %d pixels",
                               g.nx, g.ny));
    if (!(run->image = VIC_NEW(float, run->pixels)))
        return VIC_OUT_OF_MEMORY(error);
    int layers = run->file->plane_count / vic_plane_count(&run->file->axes);
    return has_minimum ? read_minimum(run, figures, layers, error) : read_mean(run, layers, error);
}
