#include "plugin/image/restoring_beam.h"

#include <stdlib.h>
#include <string.h>

#include "base/statistics.h"
#include "imager/restore.h"
#include "measure/beam_algebra.h"
#include "plugin/commands/wording.h"
#include "plugin/parameters/notations.h"
#include "plugin/parameters/value.h"

static bool read_size(const char *text, int position, vic_quantity *value) {
    return position == 2 ? vic_read_in_unit(text, "deg", value)
                         : vic_read_in_unit(text, "arcsec", value) && value->value > 0;
}

vic_status vic_read_restoring_beam(const char *text, vic_restoring_beam *restoring,
                                   vic_error *error) {
    static const vic_table_row row = {{"restoringbeam", .type = VIC_TYPE_NUMBER},
                                      .most_values = 3,
                                      .range = {-2 * M_PI, 2 * M_PI, false},
                                      .example = "common or 2arcsec,1arcsec,30deg",
                                      .read = read_size};
    *restoring = (vic_restoring_beam){.is_common = text && strcasecmp(text, "common") == 0};
    __attribute__((cleanup(vic_setting_clear))) vic_setting size = {0};
    if (!restoring->is_common)
        VIC_TRY(vic_read_value(&row, text, &size, error));
    if (!size.count)
        return VIC_OK;
    double angle = size.count > 2 ? remainder(size.numbers[2].value, M_PI) : 0;
    restoring->beam = (vic_beam){size.numbers[0].value, size.numbers[size.count > 1].value,
                                 angle > -M_PI / 2 ? angle : -angle};
    if (restoring->beam.minor > restoring->beam.major)
        return VIC_FAIL(error, VIC_BAD_PARAMETER, "give the major axis of --restoringbeam first");
    return VIC_OK;
}

static vic_status restore_plane(vic_results *results, int plane, vic_beam beam, double pblimit,
                                vic_error *error) {
    vic_plane_figures *figures = &results->planes[plane].figures;
    int terms = vic_term_count(results, "residual");
    VIC_AUTO_PTR(vic_images) images = VIC_NEW_ZEROED(vic_images, 1);
    if (!images)
        return VIC_OUT_OF_MEMORY(error);
    images->geometry = results->axes.geometry;
    images->beam = figures->beam = beam;
    images->term_count = terms;
    images->residual_rms = figures->residual_rms;
    images->thermal_noise = figures->thermal_noise;
    memcpy(images->weight_sums, figures->weight_sums, sizeof images->weight_sums);
    VIC_TRY(vic_copy_terms(results, "model", terms, plane, &images->model, error));
    VIC_TRY(vic_copy_terms(results, "residual", terms, plane, &images->residual, error));
    size_t pixels = vic_pixel_count(images->geometry);
    if (vic_beam_encloses(beam, figures->fitted_beam)) {
        for (int term = 0; term < terms; term++)
            VIC_TRY(vic_convolve_to_beam(figures->fitted_beam, beam, images->geometry,
                                         images->residual + term * pixels, error));
        images->residual_rms = vic_robust_sigma(images->residual, pixels);
    } else {
        figures->jvm_factor *=
            beam.major * beam.minor / (figures->fitted_beam.major * figures->fitted_beam.minor);
    }
    VIC_TRY(vic_restore(images, terms, error));
    if (vic_find_stack(results, "image.pbcor")) {
        VIC_TRY(vic_copy_terms(results, "pb", 1, plane, &images->primary_beam, error));
        VIC_TRY(vic_correct_primary_beam(images, pblimit, error));
    }
    vic_images restored = {.geometry = images->geometry,
                           .term_count = terms,
                           .image = images->image,
                           .alpha = images->alpha,
                           .alpha_error = images->alpha_error,
                           .corrected = images->corrected};
    return vic_results_put_images(results, plane, &restored, false, error);
}

static vic_status find_common_beam(const vic_results *results, vic_beam *beam, vic_error *error) {
    int planes = vic_plane_count(&results->axes), count = 0;
    VIC_AUTO vic_beam *beams = VIC_NEW(vic_beam, planes);
    if (!beams)
        return VIC_OUT_OF_MEMORY(error);
    for (int plane = 0; plane < planes; plane++)
        if (results->planes[plane].figures.is_made)
            beams[count++] = results->planes[plane].figures.fitted_beam;
    *beam = vic_common_beam(beams, count);
    return VIC_OK;
}

static void warn_of_narrowness(const vic_results *results, vic_beam beam,
                               const vic_progress *progress) {
    for (int plane = 0; plane < vic_plane_count(&results->axes); plane++) {
        const vic_plane_figures *figures = &results->planes[plane].figures;
        if (figures->is_made && !vic_beam_encloses(beam, figures->fitted_beam)) {
            vic_note(
                progress,
                "the restoring beam is narrower than the PSF (%s x %s), so the residual is added "
                "as it is, in janskys per that",
                VIC_QUANTITY_TEXT(figures->fitted_beam.major, VIC_ANGLE),
                VIC_QUANTITY_TEXT(figures->fitted_beam.minor, VIC_ANGLE));
            return;
        }
    }
}

static bool needs_restoring(const vic_plane_figures *figures, vic_beam beam) {
    vic_beam own = figures->beam;
    return figures->is_made &&
           (own.major != beam.major || own.minor != beam.minor || own.angle != beam.angle);
}

vic_status vic_apply_restoring_beam(vic_results *results, vic_restoring_beam restoring,
                                    double pblimit, const vic_progress *progress,
                                    vic_error *error) {
    if (restoring.is_common)
        VIC_TRY(find_common_beam(results, &restoring.beam, error));
    if (restoring.beam.major == 0)
        return VIC_OK;
    warn_of_narrowness(results, restoring.beam, progress);
    int planes = vic_plane_count(&results->axes);
    for (int plane = 0; plane < planes; plane++) {
        VIC_TRY(vic_advance(progress, "restoring", (double)plane / planes, error));
        if (needs_restoring(&results->planes[plane].figures, restoring.beam))
            VIC_TRY(restore_plane(results, plane, restoring.beam, pblimit, error));
    }
    return VIC_OK;
}
