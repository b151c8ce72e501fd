#include "plugin/products/products.h"

#include <jansson.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "fits_io/file.h"
#include "ms_io/image.h"
#include "plugin/products/image_product.h"
#include "plugin/products/picture.h"
#include "plugin/products/staging.h"
#include "plugin/products/summary.h"

/* The images that are looked for before a run, and after it even without an earlier summary. */
static const char *const usual_images[] = {"image", "model", "residual", "dirty",
                                           "psf",   "std",   "samples",  "mask"};

static char *path_of(const vic_run_record *run, const char *suffix, char path[PATH_MAX]) {
    snprintf(path, PATH_MAX, "%s%s", run->name, suffix);
    return path;
}

#define PATH_OF(run, suffix) path_of(run, suffix, (char[PATH_MAX]){0})

static bool is_among(const char *path, const char *const *others, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (vic_same_file(path, others[i]))
            return true;
    return false;
}

static bool is_input(const vic_run_record *run, const char *path) {
    return is_among(path, run->inputs, run->input_count) ||
           is_among(path, run->masks, run->mask_count);
}

static bool is_folder(const char *path) {
    struct stat about;
    return stat(path, &about) == 0 && S_ISDIR(about.st_mode);
}

/* Leaves `staged` NULL if the product is not to be written. */
static vic_status stage(const vic_run_record *run, vic_product *product, vic_staging *staging,
                        vic_error *error) {
    const char *path = PATH_OF(run, product->suffix);
    bool is_casa = product->kind == VIC_PRODUCT_CASA;
    bool is_mask = strcmp(product->name, "mask") == 0;
    /* A mask of the user's may have been drawn by hand, so even an unused one is kept. */
    if (is_mask && access(path, F_OK) == 0 && !(run->replaces_mask && is_input(run, path)) &&
        (is_input(run, path) || !vic_is_image_product(path, "mask")))
        return VIC_OK;
    if (!is_mask && is_input(run, path))
        return VIC_FAIL(error, VIC_BAD_PARAMETER,
                        "%s is an input, and would be replaced: choose another imagename", path);
    if (is_casa && is_folder(path) && !vic_is_casa_image(path))
        return VIC_FAIL(error, VIC_CANNOT_WRITE,
                        "cannot write %s: a folder that is no CASA image is in the way", path);
    return vic_staging_add(staging, product->suffix, is_casa, &product->staged, error);
}

static vic_status begin(const vic_run_record *run, vic_staging **staging, vic_error *error) {
    if (!*basename(run->name))
        return VIC_FAIL(error, VIC_BAD_PARAMETER,
                        "imagename '%s' lacks a name for the products, as in %sout", run->name,
                        run->name);
    return vic_staging_begin(run->name, staging, error);
}

static vic_product usual_image(size_t index, vic_product_kind kind) {
    vic_product product = {.kind = kind};
    snprintf(product.name, sizeof product.name, "%s", usual_images[index]);
    snprintf(product.suffix, sizeof product.suffix, ".%s%s", usual_images[index],
             kind == VIC_PRODUCT_FITS ? ".fits" : "");
    return product;
}

vic_status vic_check_products(const vic_run_record *run, vic_error *error) {
    if (run->format == VIC_PRODUCTS_NONE)
        return VIC_OK;
    VIC_AUTO_PTR(vic_staging) staging = NULL;
    VIC_TRY(begin(run, &staging, error));
    if (run->format != VIC_PRODUCTS_FITS)
        VIC_TRY(vic_check_casa_path(run->name, error));
    VIC_TRY(stage(run, &(vic_product){.suffix = ".png"}, staging, error));
    VIC_TRY(stage(run, &(vic_product){.suffix = ".summary.json"}, staging, error));
    for (size_t i = 0; i < VIC_COUNT(usual_images) && !run->continues; i++) {
        vic_product fits = usual_image(i, VIC_PRODUCT_FITS),
                    casa = usual_image(i, VIC_PRODUCT_CASA);
        if (run->format != VIC_PRODUCTS_CASA)
            VIC_TRY(stage(run, &fits, staging, error));
        if (run->format != VIC_PRODUCTS_FITS)
            VIC_TRY(stage(run, &casa, staging, error));
    }
    return VIC_OK;
}

/* An image must say that it is ours. Of any other file, the earlier summary's word is taken. */
static bool is_stale(const vic_run_record *run, const char *suffix) {
    const char *path = PATH_OF(run, suffix);
    size_t length = strlen(suffix), ending = strlen(".fits");
    if (*suffix != '.' || strchr(suffix, '/') || access(path, F_OK) != 0 || is_input(run, path))
        return false;
    bool is_fits = length > ending && strcmp(suffix + length - ending, ".fits") == 0;
    char name[VIC_STACK_NAME_SIZE];
    snprintf(name, sizeof name, "%.*s", (int)(length - 1 - is_fits * ending), suffix + 1);
    return is_fits || is_folder(path) ? vic_is_image_product(path, name) : true;
}

static vic_status retire_stale(const vic_run_record *run, const vic_product *products, size_t count,
                               vic_staging *staging, vic_error *error) {
    vic_staging_hold(staging);
    json_auto_t *earlier = json_load_file(PATH_OF(run, ".summary.json"), 0, NULL);
    json_auto_t *suffixes = json_object();
    const json_t *listed = json_object_get(earlier, "products");
    for (size_t i = 0; i < json_array_size(listed); i++)
        json_object_set_new(suffixes, json_string_value(json_array_get(listed, i)), json_null());
    for (size_t i = 0; i < VIC_COUNT(usual_images); i++) {
        json_object_set_new(suffixes, usual_image(i, VIC_PRODUCT_FITS).suffix, json_null());
        if (is_folder(PATH_OF(run, usual_image(i, VIC_PRODUCT_CASA).suffix)))
            json_object_set_new(suffixes, usual_image(i, VIC_PRODUCT_CASA).suffix, json_null());
    }
    for (size_t i = 0; i < count; i++)
        json_object_del(suffixes, products[i].suffix);
    for (void *at = json_object_iter(suffixes); at; at = json_object_iter_next(suffixes, at))
        if (is_stale(run, json_object_iter_key(at)))
            VIC_TRY(vic_staging_retire(staging, json_object_iter_key(at), error));
    return VIC_OK;
}

static vic_status write_product(const vic_run_record *run, const vic_product *product,
                                vic_error *error) {
    if (!product->staged)
        return VIC_OK;
    if (product->attachment)
        return product->attachment->write(product->attachment->context, product->staged, error);
    if (product->file)
        return vic_write_bytes(product->staged, product->file->bytes, product->file->size, "",
                               error);
    return product->kind == VIC_PRODUCT_PICTURE ? vic_write_picture(product->staged, run, error)
                                                : vic_write_image_product(run, product, error);
}

/* All but the CASA images. Of several failures, the first in the list is told. */
static vic_status write_side_by_side(const vic_run_record *run, const vic_product *products,
                                     size_t count, vic_error *error) {
    size_t first_failure = count;
#pragma omp parallel for schedule(dynamic) if (fits_is_reentrant())
    for (size_t i = 0; i < count; i++) {
        vic_error failure;
        if (products[i].kind == VIC_PRODUCT_CASA ||
            write_product(run, &products[i], &failure) == VIC_OK)
            continue;
#pragma omp critical(vic_products)
        if (i < first_failure) {
            first_failure = i;
            *error = failure;
        }
    }
    return first_failure < count ? error->status : VIC_OK;
}

static vic_status write_all(const vic_run_record *run, const vic_product *products, size_t count,
                            double start, char **summary, vic_error *error) {
    VIC_TRY(write_side_by_side(run, products, count - 1, error));
    /* casacore ends the program if the room that it was promised goes to another file. */
    for (size_t i = 0; i < count; i++)
        if (products[i].kind == VIC_PRODUCT_CASA)
            VIC_TRY(write_product(run, &products[i], error));
    VIC_AUTO const char **suffixes = VIC_NEW(const char *, count);
    size_t written = 0;
    for (size_t i = 0; suffixes && i < count; i++)
        if (products[i].staged)
            suffixes[written++] = products[i].suffix;
    *summary = suffixes ? vic_summarise(run, suffixes, written, start) : NULL;
    if (!*summary)
        return VIC_OUT_OF_MEMORY(error);
    return vic_write_bytes(products[count - 1].staged, *summary, strlen(*summary), "\n", error);
}

static vic_status write_files(const vic_run_record *run, char **summary, vic_error *error) {
    double start = vic_seconds();
    size_t count = 0;
    VIC_AUTO vic_product *products = vic_list_products(run, &count);
    if (!products)
        return VIC_OUT_OF_MEMORY(error);
    VIC_AUTO_PTR(vic_staging) staging = NULL;
    VIC_TRY(begin(run, &staging, error));
    for (size_t i = 0; i < count; i++)
        VIC_TRY(stage(run, &products[i], staging, error));
    vic_status written = write_all(run, products, count, start, summary, error);
    if (written == VIC_OK && !run->continues)
        VIC_TRY(retire_stale(run, products, count, staging, error));
    return vic_staging_commit(staging, written, error);
}

vic_status vic_write_products(const vic_run_record *run, char **summary, vic_error *error) {
    VIC_AUTO char *text = NULL;
    if (run->format != VIC_PRODUCTS_NONE)
        VIC_TRY(write_files(run, &text, error));
    else if (!(text = vic_summarise(run, NULL, 0, vic_seconds())))
        return VIC_OUT_OF_MEMORY(error);
    if (summary)
        *summary = vic_steal(&text);
    return VIC_OK;
}
