#include "plugin/image/start_model.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/statistics.h"

/* Where CASA images are written, they are the ones that users edit or remove. */
bool vic_find_earlier_image(const vic_run_record *record, const char *name, char path[PATH_MAX]) {
    snprintf(path, PATH_MAX, "%s.%s.fits", record->name, name);
    bool wants_casa = record->format == VIC_PRODUCTS_CASA || record->format == VIC_PRODUCTS_BOTH;
    if (!wants_casa && access(path, F_OK) == 0)
        return true;
    snprintf(path, PATH_MAX, "%s.%s", record->name, name);
    return access(path, F_OK) == 0;
}

vic_status vic_survey_mask(const char *path, bool *selects_some, bool *selects_all,
                           vic_error *error) {
    VIC_AUTO_PTR(vic_image_file) file = NULL;
    VIC_TRY(vic_image_file_open(path, &file, error));
    size_t count = vic_pixel_count(file->axes.geometry), selected = 0;
    VIC_AUTO float *pixels = VIC_NEW(float, count);
    if (!pixels)
        return VIC_OUT_OF_MEMORY(error);
    for (int plane = 0; plane < file->plane_count; plane++) {
        VIC_TRY(vic_image_file_read(file, plane, pixels, error));
        for (size_t i = 0; i < count; i++)
            selected += pixels[i] != 0;
    }
    *selects_some = selected > 0;
    *selects_all = selected == count * file->plane_count;
    return VIC_OK;
}

static vic_status open_earlier(const vic_run_record *record, int most_terms, vic_start_model *start,
                               vic_error *error) {
    char path[PATH_MAX];
    for (int term = 0; term < most_terms; term++) {
        const char *name =
            term == 0 && record->names_terms ? "model.tt0" : VIC_TERM_NAME("model", term);
        if (!vic_find_earlier_image(record, name, path))
            break;
        VIC_TRY(vic_image_file_open(path, &start->terms[term], error));
        start->term_count++;
        start->is_earlier_run = true;
    }
    return VIC_OK;
}

static int most_terms(const vic_arguments *arguments) {
    vic_method_id method = vic_choice(arguments, VIC_P_DECONVOLVER);
    int usual = method == VIC_METHOD_MTMFS ? 2 : method == VIC_METHOD_VICDDPM ? VIC_MAX_TERMS : 1;
    return (int)vic_number(arguments, VIC_P_NTERMS, usual);
}

vic_status vic_start_model_open(const vic_arguments *arguments, const vic_run_record *record,
                                vic_start_model **result, vic_error *error) {
    const vic_setting *given = &arguments->values[VIC_P_STARTMODEL];
    VIC_AUTO_PTR(vic_start_model) start = VIC_NEW_ZEROED(vic_start_model, 1);
    if (!start)
        return VIC_OUT_OF_MEMORY(error);
    int most = most_terms(arguments);
    if (vic_choice(arguments, VIC_P_RESTART))
        VIC_TRY(open_earlier(record, most, start, error));
    if (start->term_count && given->count)
        return VIC_FAIL(error, VIC_BAD_PARAMETER,
                        "--restart would go on from %s: remove that, or leave out --startmodel",
                        start->terms[0]->path);
    if (given->count > (size_t)most)
        return VIC_FAIL(
            error, VIC_BAD_PARAMETER,
            "--startmodel names %zu images, one for each Taylor term, and the model has %d",
            given->count, most);
    for (size_t term = 0; term < given->count; term++) {
        VIC_TRY(vic_image_file_open(given->paths[term], &start->terms[term], error));
        start->term_count++;
    }
    if (start->term_count)
        *result = vic_steal(&start);
    return VIC_OK;
}

void vic_start_model_free(vic_start_model *start) {
    for (int term = 0; start && term < start->term_count; term++)
        vic_image_file_free(start->terms[term]);
    free(start);
}

/* Of an unpolarised sky, each parallel hand is Stokes I. */
static int find_plane(const vic_image_file *file, const vic_image_axes *axes, int plane) {
    double frequency = vic_channel_frequency(axes, plane % axes->channel_count);
    vic_correlation stokes = axes->stokes[plane / axes->channel_count];
    int found = vic_image_file_find_plane(file, frequency, stokes);
    return found >= 0 || vic_is_signed_stokes(stokes)
               ? found
               : vic_image_file_find_plane(file, frequency, VIC_STOKES_I);
}

static vic_status draw_term(vic_image_file *file, int source, const vic_image_axes *axes,
                            const vic_progress *progress, float *pixels, vic_error *error) {
    double scale = *file->unit ? vic_image_file_flux_scale(file, source) : 1;
    if (!(scale > 0))
        return VIC_FAIL(error, VIC_BAD_INPUT,
                        "the model %s is in '%s', which cannot be converted to Jy/pixel",
                        file->path, file->unit);
    if (scale != 1)
        vic_note(progress, "the model %s was converted from %s to Jy/pixel", file->path,
                 file->unit);
    vic_status status;
#pragma omp critical(vic_start_model)
    status = vic_image_file_regrid(file, source, VIC_REGRID_FLUX, axes->geometry,
                                   &axes->provenance.field, pixels, error);
    VIC_TRY(status);
    vic_multiply(pixels, vic_pixel_count(axes->geometry), scale);
    return VIC_OK;
}

vic_status vic_draw_start_model(vic_start_model *start, const vic_image_axes *axes, int plane,
                                const vic_progress *progress, float **model, int *term_count,
                                vic_error *error) {
    size_t count = vic_pixel_count(axes->geometry);
    VIC_AUTO float *terms = VIC_NEW_ZEROED(float, start->term_count *count);
    if (!terms)
        return VIC_OUT_OF_MEMORY(error);
    for (int term = 0; term < start->term_count; term++) {
        int source = find_plane(start->terms[term], axes, plane);
        if (source >= 0)
            VIC_TRY(
                draw_term(start->terms[term], source, axes, progress, terms + term * count, error));
    }
    *term_count = vic_peak(terms, start->term_count * count) != 0 ? start->term_count : 0;
    if (*term_count)
        *model = vic_steal(&terms);
    else if (!start->is_earlier_run)
        vic_note(progress, "the model %s has no flux within the image", start->terms[0]->path);
    return VIC_OK;
}
