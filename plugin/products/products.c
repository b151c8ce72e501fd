#include "plugin/products/products.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "fits_io/file.h"
#include "plugin/products/picture.h"
#include "plugin/products/staging.h"
#include "plugin/products/summary.h"

/* The picture takes longest, so it starts first; the summary times the rest, so it comes last. */
typedef enum {
    PICTURE,
    IMAGE,
    MODEL,
    RESIDUAL,
    DIRTY,
    PSF,
    STD,
    SAMPLES,
    MASK,
    SUMMARY,
    PRODUCT_COUNT,
} product;

static const struct {
    const char *suffix, *fits_name, *unit;
    bool has_beam;
} kinds[PRODUCT_COUNT] = {
    [PICTURE] = {.suffix = ".png"},
    [IMAGE] = {".image.fits", "image", "Jy/beam", true},
    [MODEL] = {".model.fits", "model", "Jy/pixel", false},
    [RESIDUAL] = {".residual.fits", "residual", "Jy/beam", true},
    [DIRTY] = {".dirty.fits", "dirty", "Jy/beam", true},
    [PSF] = {".psf.fits", "psf", "Jy/beam", true},
    [STD] = {".std.fits", "std", "Jy/pixel", false},
    [SAMPLES] = {".samples.fits", "samples", "Jy/pixel", false},
    [MASK] = {".mask.fits", "mask", "", false},
    [SUMMARY] = {.suffix = ".summary.json"},
};

static char *path_of(const char *name, product kind, char path[PATH_MAX]) {
    snprintf(path, PATH_MAX, "%s%s", name, kinds[kind].suffix);
    return path;
}

static vic_status protect_inputs(const char *name, const char *const *inputs, size_t input_count,
                                 const char *mask_path, vic_error *error) {
    if (!*basename(name))
        return VIC_FAIL(error, VIC_BAD_PARAMETER,
                        "imagename '%s' lacks a name for the products, as in %sout", name, name);
    for (product kind = 0; kind < PRODUCT_COUNT; kind++) {
        char path[PATH_MAX];
        bool is_input = vic_same_file(path_of(name, kind, path), kind == MASK ? NULL : mask_path);
        for (size_t i = 0; i < input_count; i++)
            is_input |= vic_same_file(path, inputs[i]);
        if (is_input)
            return VIC_FAIL(error, VIC_BAD_PARAMETER,
                            "%s is an input, and would be replaced: choose another imagename",
                            path);
    }
    return VIC_OK;
}

vic_status vic_check_product_name(const char *name, const char *const *inputs, size_t input_count,
                                  const char *mask_path, vic_error *error) {
    VIC_AUTO_PTR(vic_staging) staging = NULL;
    VIC_TRY(protect_inputs(name, inputs, input_count, mask_path, error));
    VIC_TRY(vic_staging_begin(name, &staging, error));
    for (product kind = 0; kind < PRODUCT_COUNT; kind++)
        if (kind != MASK)
            VIC_TRY(vic_staging_add(staging, kinds[kind].suffix, false, &(const char *){0}, error));
    return VIC_OK;
}

/* NULL if the run has no such image. */
static const float *pixels_of(const vic_run_record *run, product kind) {
    const vic_images *images = run->images;
    const float *pixels[PRODUCT_COUNT] = {
        [IMAGE] = images->image,
        [MODEL] = vic_run_deconvolved(run) ? images->model : NULL,
        [RESIDUAL] = images->residual,
        [DIRTY] = images->dirty,
        [PSF] = images->psf,
        [STD] = images->std,
        [SAMPLES] = images->sample_count ? images->samples : NULL,
    };
    return pixels[kind];
}

/* Leaves `staged` NULL if the product is not to be written. */
static vic_status plan(const vic_run_record *run, product kind, vic_staging *staging,
                       const char **staged, vic_error *error) {
    char path[PATH_MAX];
    if (vic_same_file(path_of(run->name, kind, path), run->mask_path))
        return VIC_OK;
    bool is_made =
        kind == MASK ? run->mask != NULL : !kinds[kind].fits_name || pixels_of(run, kind);
    /* A mask of the user's may have been drawn by hand, so even an unused one is kept. */
    bool must_be_ours = !is_made || (kind == MASK && access(path, F_OK) == 0);
    if (must_be_ours && !vic_is_fits_product(path, kinds[kind].fits_name))
        return VIC_OK;
    return is_made ? vic_staging_add(staging, kinds[kind].suffix, false, staged, error)
                   : vic_staging_retire(staging, kinds[kind].suffix, error);
}

static vic_status write_image(const vic_run_record *run, product kind, const char *path,
                              vic_error *error) {
    vic_image_header header = {
        .geometry = run->images->geometry,
        .provenance = &run->visibilities->provenance,
        .beam = kinds[kind].has_beam ? &run->images->beam : NULL,
        .product = kinds[kind].fits_name,
        .unit = kinds[kind].unit,
        .parameters = run->parameters,
        .parameter_count = run->parameter_count,
        .sample_count = kind == SAMPLES ? run->images->sample_count : 0,
        .is_sealed = kind == MASK,
    };
    if (kind != MASK)
        return vic_write_fits_image(path, &header, pixels_of(run, kind), error);

    size_t count = vic_pixel_count(header.geometry);
    VIC_AUTO float *mask = VIC_NEW(float, count);
    if (!mask)
        return VIC_OUT_OF_MEMORY(error);
    for (size_t i = 0; i < count; i++)
        mask[i] = run->mask[i] != 0;
    return vic_write_fits_image(path, &header, mask, error);
}

static vic_status write_images(const vic_run_record *run, const char *const staged[PRODUCT_COUNT],
                               vic_error *error) {
    vic_error errors[SUMMARY] = {0};
#pragma omp parallel for schedule(dynamic) if (fits_is_reentrant())
    for (int kind = 0; kind < SUMMARY; kind++)
        if (kind == PICTURE)
            vic_write_picture(staged[kind], run, &errors[kind]);
        else if (staged[kind])
            write_image(run, kind, staged[kind], &errors[kind]);
    for (int kind = 0; kind < SUMMARY; kind++)
        if (errors[kind].status != VIC_OK)
            return (*error = errors[kind]).status;
    return VIC_OK;
}

static vic_status write_summary(const vic_run_record *run, const char *const staged[PRODUCT_COUNT],
                                double writing_start, char **text, vic_error *error) {
    const char *suffixes[PRODUCT_COUNT];
    size_t count = 0;
    for (product kind = 0; kind < PRODUCT_COUNT; kind++)
        if (staged[kind])
            suffixes[count++] = kinds[kind].suffix;
    *text = vic_summarise(run, suffixes, count, writing_start);
    if (!*text)
        return VIC_OUT_OF_MEMORY(error);
    FILE *file = fopen(staged[SUMMARY], "we");
    bool printed = file && fprintf(file, "%s\n", *text) > 0;
    if (!file || fclose(file) != 0 || !printed)
        return VIC_FAIL(error, VIC_CANNOT_WRITE, "cannot write %s: %s", staged[SUMMARY],
                        strerror(errno));
    return VIC_OK;
}

vic_status vic_write_products(const vic_run_record *run, char **summary, vic_error *error) {
    double start = vic_seconds();
    VIC_AUTO_PTR(vic_staging) staging = NULL;
    VIC_TRY(protect_inputs(run->name, run->inputs, run->input_count, run->mask_path, error));
    VIC_TRY(vic_staging_begin(run->name, &staging, error));
    const char *staged[PRODUCT_COUNT] = {0};
    for (product kind = 0; kind < PRODUCT_COUNT; kind++)
        VIC_TRY(plan(run, kind, staging, &staged[kind], error));

    VIC_AUTO char *text = NULL;
    vic_status written = write_images(run, staged, error);
    if (written == VIC_OK)
        written = write_summary(run, staged, start, &text, error);
    VIC_TRY(vic_staging_commit(staging, written, error));
    if (summary)
        *summary = vic_steal(&text);
    return VIC_OK;
}
