#include "plugin/deconvolve/earlier.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "plugin/parameters/text.h"
#include "plugin/products/staging.h"

/* A residual and a model go together only if they are named in the same style. */
typedef struct {
    const char *separator, *residual, *extension;
    bool has_model;
} style;

static const style styles[] = {
    {".", "residual", "", true},
    {".", "residual", ".fits", true},
    {"-", "residual", ".fits", true},
    {"-", "dirty", ".fits", false},
};

enum {
    NO_TERM = -1
};

static char *path_of(const char *name, const style *s, const char *kind, int term,
                     char path[PATH_MAX]) {
    char number[16] = "";
    if (term != NO_TERM)
        snprintf(number, sizeof number, ".tt%d", term);
    snprintf(path, PATH_MAX, "%s%s%s%s%s", name, s->separator, kind, number, s->extension);
    return path;
}

#define PATH_OF(name, s, kind, term) path_of(name, s, kind, term, (char[PATH_MAX]){0})

/* Users complete the name with the Tab key. */
static char *stem_of(const char *given) {
    char *name = vic_new_text("%s", given);
    size_t length = name ? strlen(name) : 0;
    while (length > 1 && name[length - 1] == '/')
        name[--length] = '\0';
    if (!name || access(name, F_OK) != 0)
        return name;
    for (const style *s = styles; s < styles + VIC_COUNT(styles); s++)
        for (int term = NO_TERM; term <= 0; term++) {
            const char *suffix = PATH_OF("", s, s->residual, term);
            if (length > strlen(suffix) && strcmp(name + length - strlen(suffix), suffix) == 0) {
                name[length - strlen(suffix)] = '\0';
                return name;
            }
        }
    return name;
}

/* Seconds; 0 if there is no such file. */
static double time_of(const char *path) {
    struct stat about;
    if (stat(path, &about) != 0)
        return 0;
    return fmax((double)about.st_mtim.tv_sec + 1e-9 * (double)about.st_mtim.tv_nsec, 1);
}

/* A CASA image if there is one, and else the newest. NULL if there is none. */
static const style *find_style(const char *name, int term) {
    const style *best = NULL;
    double newest = 0;
    for (const style *s = styles; s < styles + VIC_COUNT(styles) && best != styles; s++) {
        double time = time_of(PATH_OF(name, s, s->residual, term));
        if (time > newest && (s->has_model || !best || time > newest + 1)) {
            best = s;
            newest = time;
        }
    }
    return best;
}

/* Leaves `*file` NULL if no style has it. `preferred` may be NULL. */
static vic_status open_any(const char *name, const style *preferred, const char *kind, int term,
                           vic_image_file **file, vic_error *error) {
    if (preferred && time_of(PATH_OF(name, preferred, kind, term)))
        return vic_image_file_open(PATH_OF(name, preferred, kind, term), file, error);
    for (const style *s = styles; s < styles + VIC_COUNT(styles); s++)
        if (time_of(PATH_OF(name, s, kind, term)))
            return vic_image_file_open(PATH_OF(name, s, kind, term), file, error);
    return VIC_OK;
}

static vic_status open_given(const vic_arguments *arguments, vic_parameter_id id, int least,
                             int most, vic_image_file **files, vic_error *error) {
    const vic_setting *given = &arguments->values[id];
    if (given->count < (size_t)least || given->count > (size_t)most)
        return VIC_FAIL(error, VIC_BAD_PARAMETER, "--%s names %zu images, and this run takes %d",
                        vic_table[id].shown.name, given->count, most);
    for (size_t i = 0; i < given->count; i++)
        VIC_TRY(vic_image_file_open(given->paths[i], &files[i], error));
    return VIC_OK;
}

static int term_of(const vic_earlier_images *images, int index) {
    return images->names_terms ? index : NO_TERM;
}

static bool is_single_term_clean(vic_method_id method) {
    return method >= VIC_METHOD_HOGBOM && method < VIC_METHOD_MTMFS;
}

static vic_status find_residuals(const vic_arguments *arguments, vic_earlier_images *images,
                                 const style **found, vic_error *error) {
    const char *name = images->name;
    vic_method_id method = vic_choice(arguments, VIC_P_DECONVOLVER);
    const style *plain = find_style(name, NO_TERM), *numbered = find_style(name, 0);
    int asked = (int)vic_number(arguments, VIC_P_NTERMS, method == VIC_METHOD_MTMFS ? 2 : 0);
    /* viclean writes the first term under both names. */
    images->names_terms = method == VIC_METHOD_MTMFS || asked > 1 ||
                          (numbered && (!plain || (plain == numbered && *plain->extension)));
    const style *s = *found = images->names_terms ? numbered : plain;
    if (!s)
        return VIC_FAIL(error, VIC_BAD_INPUT,
                        images->names_terms
                            ? "there is no %1$.300s.residual.tt0 or %1$.300s.residual.tt0.fits"
                            : "there is no %1$.200s.residual, %1$.200s.residual.fits, "
                              "%1$.200s-residual.fits or %1$.200s-dirty.fits",
                        name);
    int count = 1;
    while (images->names_terms && count < VIC_MAX_TERMS &&
           time_of(PATH_OF(name, s, s->residual, count)))
        count++;
    if (count > 1 && is_single_term_clean(method))
        return VIC_FAIL(error, VIC_BAD_PARAMETER,
                        "%s has %d Taylor terms, so its CLEAN is --deconvolver mtmfs", name, count);
    images->term_count = arguments->given[VIC_P_NTERMS] ? asked : count;
    for (int k = 0; k < images->term_count; k++)
        VIC_TRY(vic_image_file_open(PATH_OF(name, s, s->residual, term_of(images, k)),
                                    &images->residuals[k], error));
    return VIC_OK;
}

static vic_status open_residuals(const vic_arguments *arguments, vic_earlier_images *images,
                                 const style **found, vic_error *error) {
    int count = (int)arguments->values[VIC_P_RESIDUAL].count;
    if (!count)
        return find_residuals(arguments, images, found, error);
    vic_method_id method = vic_choice(arguments, VIC_P_DECONVOLVER);
    int most = is_single_term_clean(method) ? 1 : VIC_MAX_TERMS;
    images->term_count = (int)vic_number(arguments, VIC_P_NTERMS, VIC_MIN(count, most));
    images->names_terms = count > 1 || method == VIC_METHOD_MTMFS;
    return open_given(arguments, VIC_P_RESIDUAL, images->term_count, images->term_count,
                      images->residuals, error);
}

static vic_status open_psfs(const vic_arguments *arguments, vic_earlier_images *images,
                            const style *s, vic_error *error) {
    int count = 2 * images->term_count - 1;
    if (arguments->given[VIC_P_PSF])
        return open_given(arguments, VIC_P_PSF, count, count, images->psfs, error);
    for (int m = 0; m < count; m++) {
        VIC_TRY(open_any(images->name, s, "psf", term_of(images, m), &images->psfs[m], error));
        if (!images->psfs[m])
            return VIC_FAIL(error, VIC_BAD_INPUT, "there is no %s: name the PSF with --psf",
                            PATH_OF(images->name, s ? s : styles, "psf", term_of(images, m)));
    }
    return VIC_OK;
}

static vic_status open_models(const vic_arguments *arguments, vic_earlier_images *images,
                              const style *s, vic_error *error) {
    for (int k = 0; s && s->has_model && k < images->term_count; k++) {
        const char *path = PATH_OF(images->name, s, "model", term_of(images, k));
        if (!time_of(path))
            continue;
        if (arguments->given[VIC_P_EARLIER_MODEL])
            return VIC_FAIL(error, VIC_BAD_PARAMETER,
                            "%s exists: remove that, or leave out --startmodel", path);
        VIC_TRY(vic_image_file_open(path, &images->models[k], error));
    }
    return VIC_OK;
}

static vic_status check_fit(const vic_image_file *file, const vic_image_file *residual,
                            vic_geometry shape, vic_error *error) {
    if (!file)
        return VIC_OK;
    const vic_image_axes *own = &file->axes, *axes = &residual->axes;
    if (own->geometry.nx != shape.nx || own->geometry.ny != shape.ny)
        return VIC_FAIL(error, VIC_BAD_INPUT, "%s has %d x %d pixels, and should have %d x %d",
                        file->path, own->geometry.nx, own->geometry.ny, shape.nx, shape.ny);
    if ((own->channel_count != 1 && own->channel_count != axes->channel_count) ||
        (own->stokes_count != 1 && own->stokes_count != axes->stokes_count) ||
        file->plane_count != vic_plane_count(own))
        return VIC_FAIL(error, VIC_BAD_INPUT,
                        "the planes of %s are not the channels and Stokes parameters of %s",
                        file->path, residual->path);
    double misfit = fabs(own->geometry.cell_x / axes->geometry.cell_x - 1) +
                    fabs(own->geometry.cell_y / axes->geometry.cell_y - 1);
    if (file->has_sky && residual->has_sky && misfit > 1e-4)
        return VIC_FAIL(error, VIC_BAD_INPUT, "the pixels of %s and %s differ in size", file->path,
                        residual->path);
    return VIC_OK;
}

static vic_status check_shapes(const vic_earlier_images *images, vic_error *error) {
    const vic_image_file *residual = images->residuals[0];
    vic_geometry shape = residual->axes.geometry;
    if (VIC_MIN(shape.nx, shape.ny) < VIC_MIN_IMAGE_SIDE)
        return VIC_FAIL(error, VIC_BAD_INPUT, "%s is no image of the sky: it is one pixel wide",
                        residual->path);
    for (int k = 0; k < images->term_count; k++) {
        VIC_TRY(check_fit(images->residuals[k], residual, shape, error));
        VIC_TRY(check_fit(images->models[k], residual, shape, error));
        if (images->models[k] && images->models[k]->plane_count != residual->plane_count)
            return VIC_FAIL(error, VIC_BAD_INPUT, "%s lacks planes that %s has",
                            images->models[k]->path, residual->path);
    }
    for (int m = 0; m < 2 * images->term_count - 1; m++)
        VIC_TRY(check_fit(images->psfs[m], residual, images->psfs[0]->axes.geometry, error));
    VIC_TRY(check_fit(images->mask, residual, shape, error));
    return check_fit(images->primary_beam, residual, shape, error);
}

vic_status vic_earlier_images_open(const vic_arguments *arguments, vic_earlier_images **result,
                                   vic_error *error) {
    VIC_AUTO_PTR(vic_earlier_images) images = VIC_NEW_ZEROED(vic_earlier_images, 1);
    if (!images || !(images->name = stem_of(vic_text(arguments, VIC_P_EARLIER_NAME))))
        return VIC_OUT_OF_MEMORY(error);
    vic_recover_products(images->name);
    const style *s = NULL;
    VIC_TRY(open_residuals(arguments, images, &s, error));
    VIC_TRY(open_psfs(arguments, images, s, error));
    VIC_TRY(open_models(arguments, images, s, error));
    if (s && !arguments->given[VIC_P_MASK])
        VIC_TRY(open_any(images->name, s, "mask", NO_TERM, &images->mask, error));
    VIC_TRY(open_any(images->name, s, "pb", term_of(images, 0), &images->primary_beam, error));
    VIC_TRY(check_shapes(images, error));
    for (int k = 0; k < images->term_count; k++)
        images->residuals[k]->blank = NAN;
    *result = vic_steal(&images);
    return VIC_OK;
}

void vic_earlier_images_free(vic_earlier_images *images) {
    if (!images)
        return;
    for (int k = 0; k < VIC_MAX_TERMS; k++) {
        vic_image_file_free(images->residuals[k]);
        vic_image_file_free(images->models[k]);
    }
    for (int m = 0; m < VIC_MAX_PSF_TERMS; m++)
        vic_image_file_free(images->psfs[m]);
    vic_image_file_free(images->mask);
    vic_image_file_free(images->primary_beam);
    free(images->name);
    free(images);
}

static int own_plane(const vic_earlier_images *images, const vic_image_file *file, int plane) {
    int channels = images->residuals[0]->axes.channel_count;
    const vic_image_axes *own = &file->axes;
    return plane / channels % own->stokes_count * own->channel_count +
           plane % channels % own->channel_count;
}

vic_status vic_read_earlier_plane(const vic_earlier_images *images, vic_image_file *const *files,
                                  int count, int plane, float **pixels, vic_error *error) {
    if (!files[0])
        return VIC_OK;
    size_t size = vic_pixel_count(files[0]->axes.geometry);
    *pixels = VIC_NEW_ZEROED(float, count * size);
    if (!*pixels)
        return VIC_OUT_OF_MEMORY(error);
    for (int i = 0; i < count; i++)
        if (files[i])
            VIC_TRY(vic_image_file_read(files[i], own_plane(images, files[i], plane),
                                        *pixels + i * size, error));
    return VIC_OK;
}

const vic_beam *vic_earlier_beam(const vic_earlier_images *images, int plane) {
    const vic_image_file *psf = images->psfs[0];
    if (!psf->beams || !psf->is_upright || !images->residuals[0]->has_sky)
        return NULL;
    const vic_beam *beam = &psf->beams[own_plane(images, psf, plane)];
    /* CASA gives an empty plane a beam of a millionth of an arcsecond. */
    return beam->minor > 0.1 * psf->axes.geometry.cell_y ? beam : NULL;
}
