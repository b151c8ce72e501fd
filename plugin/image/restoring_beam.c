#include "plugin/image/restoring_beam.h"

#include <stdlib.h>
#include <string.h>

#include "base/statistics.h"
#include "imager/restore.h"
#include "measure/beam_algebra.h"
#include "plugin/image/side_by_side.h"
#include "plugin/parameters/notations.h"
#include "plugin/parameters/value.h"
#include "plugin/parameters/wording.h"

enum {
    ROOM_A_PIXEL = 200 /* bytes: a few times what restoring takes */
};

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

typedef struct {
    vic_results *results;
    vic_beam beam;
    double pblimit;
} restoration;

static vic_status restore_if_needed(void *context, int plane, const vic_progress *progress,
                                    vic_error *error) {
    (void)progress;
    const restoration *work = context;
    const vic_plane_figures *figures = &work->results->planes[plane].figures;
    vic_beam own = figures->beam, beam = work->beam;
    if (!figures->is_made ||
        (own.major == beam.major && own.minor == beam.minor && own.angle == beam.angle))
        return VIC_OK;
    return restore_plane(work->results, plane, beam, work->pblimit, error);
}

vic_status vic_apply_restoring_beam(vic_results *results, vic_restoring_beam restoring,
                                    double pblimit, const vic_progress *progress,
                                    vic_error *error) {
    if (restoring.is_common)
        VIC_TRY(find_common_beam(results, &restoring.beam, error));
    if (restoring.beam.major == 0)
        return VIC_OK;
    warn_of_narrowness(results, restoring.beam, progress);
    vic_geometry grid = results->axes.geometry;
    double room = (double)vic_physical_memory() / (ROOM_A_PIXEL * (double)vic_pixel_count(grid));
    vic_tasks tasks = {restore_if_needed, &(restoration){results, restoring.beam, pblimit},
                       vic_plane_count(&results->axes), vic_planes_at_once(grid, room),
                       "restoring"};
    return vic_run_side_by_side(tasks, progress, &(int){0}, error);
}
