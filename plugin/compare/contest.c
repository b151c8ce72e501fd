/* Running each entrant, on all the data and on all but some. */
#include <complex.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/statistics.h"
#include "calibrate/noise.h"
#include "imager/predict.h"
#include "plugin/compare/comparison.h"
#include "plugin/run/imager_settings.h"
#include "plugin/selfcal/selfcal.h"
#include "plugin/selfcal/solutions.h"
#include "score/withheld.h"

/* A baseline with less than this many fringes across the image sees flux that lies beyond it. */
#define FEWEST_FRINGES 0.05

static void enter(const vic_method *method, vic_imager_settings *settings) {
    settings->deconvolver = method->deconvolver;
    settings->term_count = method->id == VIC_METHOD_MTMFS ? 2 : 0;
}

static vic_status make_images(const vic_run *run, const vic_dataset *data,
                              vic_imager_settings settings, const vic_progress *progress,
                              vic_images **images, vic_error *error) {
    VIC_AUTO_PTR(vic_device) gpu = NULL;
    VIC_TRY(
        vic_open_gpu(run->arguments, vic_imaging_workload(&settings, data), progress, &gpu, error));
    settings.device = gpu;
    vic_status status =
        vic_make_calibrated_images(run->arguments, data, &settings, progress, images, error);
    if (!vic_device_failed(gpu, status, error))
        return status;
    if (!vic_falls_back(run->arguments, error, progress))
        return error->status;
    settings.device = NULL;
    return vic_make_calibrated_images(run->arguments, data, &settings, progress, images, error);
}

/* NULL without self-calibration. */
static const vic_solutions *solutions_of(const vic_images *images) {
    for (int k = 0; k < images->findings.attachment_count; k++)
        if (images->findings.attachments[k].write == vic_write_gains_table)
            return images->findings.attachments[k].context;
    return NULL;
}

static vic_status predict(const vic_images *images, const vic_imager_settings *settings,
                          const vic_visibilities *where, vic_complex **values, vic_error *error) {
    vic_sky_model sky = {{images->geometry, settings->gridder, settings->accuracy,
                          .reference_frequency = images->reference_frequency},
                         images->model,
                         .term_count = images->model_term_count};
    if (!(*values = VIC_NEW(vic_complex, where->sample_count)))
        return VIC_OUT_OF_MEMORY(error);
    return vic_predict(&sky, where, &(vic_dataset_pointing){0}, *values, error);
}

static double complex widened(vic_complex value) {
    return value.re + (double)value.im * I;
}

static int compare_solutions(const void *key, const void *item) {
    const vic_solution *a = key, *b = item;
    if (a->band != b->band)
        return a->band < b->band ? -1 : 1;
    if (a->station != b->station)
        return a->station - b->station;
    return (a->start > b->end) - (a->start < b->start);
}

/* 0 if the data that were kept did not give it. */
static double complex gain_of(const vic_solutions *solutions, int antenna, const vic_row *row) {
    const vic_timeline *timeline = solutions->calibration->timeline;
    vic_solution key = {.band = row->band, .start = row->time};
    while (key.station < timeline->station_count && timeline->antenna[key.station] != antenna)
        key.station++;
    const vic_solution *found =
        bsearch(&key, solutions->items, solutions->count, sizeof key, compare_solutions);
    return found ? widened(found->gain) : 0;
}

/* `squares` has room for each sample. */
static double misfit(const vic_visibilities *data, const vic_complex *model,
                     const vic_images *images, float *squares) {
    const vic_solutions *solutions = solutions_of(images);
    bool lacks_flux = solutions && solutions->calibration->extended_flux > 0;
    size_t count = 0;
    double field = images->geometry.nx * images->geometry.cell_x;
    for (const vic_row *row = data->rows; row < data->rows + data->row_count; row++) {
        const vic_channels *band = &data->bands[row->band];
        double complex gain = solutions ? gain_of(solutions, row->antenna1, row) *
                                              conj(gain_of(solutions, row->antenna2, row))
                                        : 1;
        if (gain == 0 ||
            (lacks_flux &&
             hypot(row->uvw[0], row->uvw[1]) * band->per_metre[0] * field < FEWEST_FRINGES))
            continue;
        for (size_t i = row->first; i < row->first + band->count; i++) {
            double complex left = widened(data->value[i]) - gain * widened(model[i]);
            if (data->weight[i] > 0)
                squares[count++] = (float)(data->weight[i] * creal(left * conj(left)) / 2);
        }
    }
    /* The data that were kept leave a few gains loose, which would swamp a mean. */
    return solutions && count ? vic_quantile(squares, count, 0.5) / M_LN2
                              : vic_sum(squares, count) / (double)count;
}

static vic_status cross_validate(const vic_run *run, vic_imager_settings settings,
                                 vic_comparison *c, vic_error *error) {
    VIC_AUTO_PTR(vic_visibilities) kept = NULL;
    VIC_AUTO_PTR(vic_visibilities) withheld = NULL;
    VIC_AUTO_PTR(vic_dataset) data = NULL;
    double scale = settings.noise * settings.noise * c->data->weight_sum;
    if (scale == 0)
        VIC_TRY(vic_variance_scale(c->data->whole, &scale, error));
    VIC_TRY(vic_withhold(c->data->whole, vic_number(run->arguments, VIC_P_WITHHOLD, 0),
                         (uint64_t)vic_number(run->arguments, VIC_P_SEED, 0), &kept, &withheld,
                         error));
    VIC_TRY(vic_dataset_of(kept, &data, error));
    VIC_AUTO float *squares = VIC_NEW(float, withheld->sample_count);
    if (!squares)
        return VIC_OUT_OF_MEMORY(error);
    settings.skip_phase_check = true;
    settings.noise *= sqrt(c->data->weight_sum / data->weight_sum);
    vic_progress without_notes = {run->progress->advance, NULL, run->progress->context};
    for (vic_entrant *e = c->entrants; e < c->entrants + c->count; e++) {
        VIC_AUTO_PTR(vic_images) images = NULL;
        VIC_AUTO vic_complex *model = NULL;
        enter(e->method, &settings);
        VIC_TRY(make_images(run, data, settings, &without_notes, &images, error));
        VIC_TRY(predict(images, &settings, withheld, &model, error));
        e->withheld_chi_squared = misfit(withheld, model, images, squares) / scale;
    }
    return VIC_OK;
}

static vic_status sample_amplitudes(const vic_imager_settings *settings, vic_comparison *c,
                                    vic_entrant *e, vic_error *error) {
    const vic_solutions *solutions = solutions_of(c->entrants->images);
    const vic_visibilities *data = solutions ? solutions->calibration->calibrated : c->data->whole;
    VIC_AUTO vic_complex *model = NULL;
    VIC_TRY(predict(e->images, settings, data, &model, error));
    /* Steps of an irrational fraction keep out of step with baselines and channels. */
    double share = fmin(1, VIC_PLOTTED_SAMPLES / (double)data->usable_count), place = 0;
    int count = 0;
    for (const vic_row *row = data->rows; row < data->rows + data->row_count; row++)
        for (size_t k = 0, i = row->first; k < data->bands[row->band].count; k++, i++) {
            place += 0.6180339887498949;
            place -= place >= 1;
            if (!(data->weight[i] > 0) || place >= share || count == VIC_PLOTTED_SAMPLES)
                continue;
            c->samples[count].u = (float)(row->uvw[0] * data->bands[row->band].per_metre[k]);
            c->samples[count].v = (float)(row->uvw[1] * data->bands[row->band].per_metre[k]);
            c->samples[count].amplitude = hypotf(data->value[i].re, data->value[i].im);
            e->amplitudes[count++] = hypotf(model[i].re, model[i].im);
        }
    c->sample_count = count;
    return VIC_OK;
}

/* Puts an entrant's name before its notes. */
typedef struct {
    const vic_progress *progress;
    const char *name;
} speaker;

static bool pass_on(void *context, const char *stage, double fraction) {
    const speaker *s = context;
    (void)stage;
    return s->progress->advance(s->progress->context, s->name, fraction);
}

static void attribute(void *context, const char *text) {
    const speaker *s = context;
    vic_note(s->progress, "%s: %s", s->name, text);
}

vic_status vic_hold_contest(const vic_run *run, vic_imager_settings settings, vic_comparison *c,
                            vic_error *error) {
    for (vic_entrant *e = c->entrants; e < c->entrants + c->count; e++) {
        vic_progress named = {pass_on, attribute, &(speaker){run->progress, e->method->name}};
        enter(e->method, &settings);
        double start = vic_seconds();
        VIC_TRY(make_images(run, c->data, settings, &named, &e->images, error));
        e->seconds = vic_seconds() - start;
        e->withheld_chi_squared = NAN;
        settings.geometry = e->images->geometry;
        VIC_TRY(sample_amplitudes(&settings, c, e, error));
    }
    return vic_number(run->arguments, VIC_P_WITHHOLD, 0) > 0
               ? cross_validate(run, settings, c, error)
               : VIC_OK;
}
