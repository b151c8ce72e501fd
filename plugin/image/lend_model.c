/* The run's model, a plane at a time, for --savemodel. */
#include <stdlib.h>

#include "plugin/image/imaging.h"
#include "plugin/image/save_model.h"

typedef struct {
    const vic_imaging *work;
    float *model, *primary_beam;
} loan;

static void loan_clear(loan *lent) {
    free(vic_steal(&lent->model));
    free(vic_steal(&lent->primary_beam));
}

static vic_status lend(void *context, size_t channel, int stokes, vic_sky_model *sky,
                       vic_error *error) {
    loan *lent = context;
    const vic_imaging *work = lent->work;
    const vic_results *results = work->run->results;
    const vic_imager_settings *settings = &work->settings;
    const vic_image_axes *axes = results ? &results->axes : &work->axes;
    int plane = stokes * axes->channel_count + (int)channel;
    loan_clear(lent);
    sky->optics =
        (vic_optics){axes->geometry, settings->gridder, settings->accuracy,
                     vic_channel_frequency(axes, (int)channel), .pattern = settings->pattern};
    if (!results) {
        VIC_TRY(vic_draw_start_model(work->start, axes, plane, NULL, &lent->model, &sky->term_count,
                                     error));
    } else if (results->planes[plane].figures.has_model) {
        sky->term_count = results->planes[plane].figures.term_count;
        VIC_TRY(vic_copy_terms(results, "model", sky->term_count, plane, &lent->model, error));
        if (settings->gridder == VIC_GRIDDER_MOSAIC)
            VIC_TRY(vic_copy_terms(results, "pb", 1, plane, &lent->primary_beam, error));
    }
    sky->planes = lent->model;
    sky->primary_beam = lent->primary_beam;
    return VIC_OK;
}

vic_status vic_save_run_model(const vic_imaging *work, vic_error *error) {
    if (!vic_saves_model(work->arguments) || (!work->method && !work->start))
        return VIC_OK;
    __attribute__((cleanup(loan_clear))) loan lent = {.work = work};
    vic_model_lender lender = {lend, &lent,
                               work->run->results ? NULL : &work->axes.provenance.field};
    VIC_TRY(vic_inputs_save_model(work->inputs, work->planes, lender, &work->progress, error));
    fprintf(work->run->report, "Saved     the model's visibilities, in MODEL_DATA\n");
    return VIC_OK;
}
