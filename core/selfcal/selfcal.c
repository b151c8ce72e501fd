#include "selfcal/selfcal.h"

#include <stdlib.h>

#include "measure/coverage.h"
#include "selfcal/compact_image.h"
#include "selfcal/loop.h"

/* Seconds: longer than the scans of millimetre VLBI, and too short to smear a compact source. */
#define LONGEST_AVERAGE 600.0
/* A chi-squared, and a systematic noise, at which a compact source does not explain the data. */
#define POOR_FIT 2.0
#define POOR_SYSTEMATIC 0.1
/* Its gains take up some noise too, so it must leave at most this share of the residual. */
#define CLEAR_GAIN 0.8

enum {
    FEWEST_STATIONS = 3,
    /* With no more than these, an image can take up gain errors as well as the gains can, and
       solving for each in turn barely moves. */
    SPARSE_ARRAY = 12,
};

typedef struct {
    const vic_visibilities *data;
    const vic_selfcal_settings *settings;
    vic_imager_settings imager;
    const vic_progress *progress;
    vic_attempt attempt;
    vic_scans *scans;
    vic_compact_solution *compact;
    vic_calibration *out;
} job;

static void end_job(job *j) {
    vic_attempt_clear(&j->attempt);
    vic_scans_free(j->scans);
    vic_compact_solution_free(j->compact);
    vic_calibration_free(j->out);
}

void vic_calibration_free(vic_calibration *calibration) {
    if (!calibration)
        return;
    vic_timeline_free(calibration->timeline);
    free(calibration->gains);
    vic_visibilities_free(calibration->calibrated);
    free(calibration);
}

static vic_status begin(job *j, vic_error *error) {
    j->out = VIC_NEW_ZEROED(vic_calibration, 1);
    if (!j->out)
        return VIC_OUT_OF_MEMORY(error);
    VIC_TRY(vic_timeline_create(j->data, &j->out->timeline, error));
    if (j->out->timeline->station_count < FEWEST_STATIONS)
        return VIC_FAIL(error, VIC_BAD_INPUT,
                        "self-calibration needs at least %d stations, and the data have %d",
                        FEWEST_STATIONS, j->out->timeline->station_count);
    j->out->gains = vic_unit_gains(j->out->timeline);
    return j->out->gains ? VIC_OK : VIC_OUT_OF_MEMORY(error);
}

static vic_loop loop_on(const job *j, const vic_visibilities *data) {
    return (vic_loop){data, j->out->timeline, &j->imager, j->progress,
                      .wanted = {.length = j->settings->interval,
                                 .fits_amplitudes = j->settings->mode != VIC_SELFCAL_PHASE}};
}

/* The attempt holds the images of `data`, which the gains so far have calibrated. */
static vic_status refine(job *j, const vic_visibilities *data, vic_error *error) {
    vic_calibration *out = j->out;
    VIC_AUTO vic_complex *gains = vic_unit_gains(out->timeline);
    if (!gains)
        return VIC_OUT_OF_MEMORY(error);
    vic_loop loop = loop_on(j, data);
    vic_gain_choice choice;
    VIC_TRY(vic_run_loop(&loop, &j->attempt, gains, &choice, &out->rounds, error));
    if (!out->rounds)
        return VIC_OK;
    vic_multiply_gains(out->timeline, out->gains, NULL, gains);
    out->joins_bands = choice.joins_bands && !j->compact;
    out->interval = j->compact ? fmin(out->interval, choice.length) : choice.length;
    return VIC_OK;
}

static double averaging_time(const job *j) {
    return j->settings->interval ? fmin(j->settings->interval, LONGEST_AVERAGE) : LONGEST_AVERAGE;
}

/* Averages the scans first. */
static vic_status size_field(job *j, bool has_phases, vic_search_field *field, vic_error *error) {
    vic_scan_settings settings = {averaging_time(j), pow(j->imager.noise, 2) * j->data->weight_sum,
                                  has_phases};
    VIC_TRY(vic_average_scans(j->data, j->out->timeline, settings, &j->scans, error));
    const vic_averages *averages = j->scans->averages;
    VIC_TRY(vic_size_search_field(averages->points, j->scans->variance_scale, field, error));
    vic_closure_fit loops;
    VIC_TRY(vic_fit_closures(averages, averages->points->value, j->scans->variance_scale,
                             field->within_site, &loops, error));
    if (!loops.phase_count)
        return VIC_FAIL(error, VIC_BAD_INPUT,
                        "no three sites observe at once, so the data hold no closure phase to "
                        "self-calibrate on");
    return VIC_OK;
}

static vic_status fit_compact(job *j, const vic_search_field *field, bool has_phases,
                              vic_error *error) {
    vic_compact_settings settings = {.fits_amplitudes = j->settings->mode != VIC_SELFCAL_PHASE,
                                     .has_phases = has_phases,
                                     .seed = j->settings->seed};
    return vic_calibrate_compact(j->scans, field, &settings, j->progress, &j->compact, error);
}

static void adopt_compact(job *j) {
    vic_calibration *out = j->out;
    vic_multiply_gains(out->timeline, out->gains, NULL, j->scans->steadying);
    vic_multiply_gains(out->timeline, out->gains, j->scans->spans, j->compact->gains);
    const size_t *first = j->scans->spans->first;
    for (size_t k = 0; k < j->scans->spans->count; k++)
        out->interval =
            fmax(out->interval, out->timeline->time[first[k + 1] - 1] -
                                    out->timeline->time[first[k]] + out->timeline->step);
    out->interval = fmin(out->interval, averaging_time(j));
    out->consensus = j->compact->consensus;
    out->extended_flux = j->compact->extended_flux;
    out->systematic = j->compact->systematic;
}

static void subtract_extended_flux(const job *j, vic_visibilities *data) {
    for (const vic_row *row = data->rows; row < data->rows + data->row_count; row++)
        for (size_t c = 0; c < data->bands[row->band].count; c++)
            if (data->weight[row->first + c] > 0 &&
                hypot(row->uvw[0], row->uvw[1]) * data->bands[row->band].per_metre[c] <
                    j->compact->field.within_site)
                data->value[row->first + c].re -= j->compact->extended_flux;
}

/* The fit saw only the middle of the field, in averages that smear the rest. */
static vic_status finish_wide_field(job *j, vic_error *error) {
    VIC_AUTO_PTR(vic_visibilities) data = NULL;
    VIC_AUTO_PTR(vic_dataset) dataset = NULL;
    VIC_TRY(vic_apply_gains(j->data, j->out->timeline, j->out->gains, &data, error));
    subtract_extended_flux(j, data);
    VIC_TRY(vic_dataset_of(data, &dataset, error));
    VIC_TRY(vic_dataset_geometry(dataset, j->imager.geometry, &j->imager.geometry, error));
    VIC_TRY(vic_attempt_images(data, &j->imager, j->progress, &j->attempt, error));
    return refine(j, data, error);
}

static vic_status image_after_fit(job *j, vic_error *error) {
    adopt_compact(j);
    if (j->compact->field.is_wide)
        return finish_wide_field(j, error);
    j->imager.geometry = vic_compact_geometry(j->compact, j->imager.geometry);
    return vic_image_compact(j->compact, &j->imager, j->progress, &j->attempt, &j->out->pulse,
                             error);
}

static vic_status calibrate_vlbi(job *j, vic_error *error) {
    vic_search_field field;
    j->imager.skip_phase_check = true;
    VIC_TRY(size_field(j, false, &field, error));
    VIC_TRY(fit_compact(j, &field, false, error));
    return image_after_fit(j, error);
}

static bool explains_data(const job *j) {
    return j->compact->chi_squared < POOR_FIT &&
           (j->settings->mode == VIC_SELFCAL_PHASE || j->compact->systematic < POOR_SYSTEMATIC);
}

/* Starts again from the fit of a compact source, and takes the result if that is better. A
   small field is imaged from averages, so that its misfit cannot be compared. */
static vic_status try_compact(job *j, vic_error *error) {
    __attribute__((cleanup(end_job)))
    job other = {j->data, j->settings, j->imager, .progress = j->progress};
    vic_search_field field;
    VIC_TRY(begin(&other, error));
    vic_status status = size_field(&other, true, &field, error);
    if (status != VIC_OK)
        return status == VIC_BAD_INPUT ? VIC_OK : status;
    VIC_TRY(fit_compact(&other, &field, true, error));
    if (!explains_data(&other))
        return VIC_OK;
    VIC_TRY(image_after_fit(&other, error));
    const vic_images *before = j->attempt.images, *after = other.attempt.images;
    if (!field.is_wide ||
        vic_residual_variance(after) < CLEAR_GAIN * vic_residual_variance(before)) {
        job worse = *j;
        *j = other;
        other = worse;
    }
    return VIC_OK;
}

static vic_status calibrate_ordinary(job *j, vic_error *error) {
    /* Phases that the imager refuses are beyond refining on a sparse array, but not on a full one.
     */
    bool is_sparse = j->out->timeline->station_count <= SPARSE_ARRAY;
    j->imager.skip_phase_check |= !is_sparse;
    vic_status status = vic_attempt_images(j->data, &j->imager, j->progress, &j->attempt, error);
    if (status == VIC_UNCALIBRATED) {
        vic_note(j->progress, "the phases are not calibrated, so they are found as for VLBI, and "
                              "the source's position is lost");
        return calibrate_vlbi(j, error);
    }
    VIC_TRY(status);
    j->imager.skip_phase_check = true;
    vic_loop loop = loop_on(j, j->data);
    vic_gain_choice needed;
    VIC_TRY(vic_look_for_gains(&loop, j->attempt.images, &needed, error));
    if (needed.length == 0)
        return VIC_OK;
    if (is_sparse)
        VIC_TRY(try_compact(j, error));
    return j->compact ? VIC_OK : refine(j, j->data, error);
}

/* Of the scan averages, if the images are of those. */
static vic_status score_averages(job *j, vic_error *error) {
    const vic_averages *averages = j->scans->averages;
    VIC_AUTO vic_complex *model = VIC_NEW(vic_complex, averages->points->row_count);
    if (!model)
        return VIC_OUT_OF_MEMORY(error);
    const vic_images *images = j->attempt.images;
    VIC_TRY(vic_predict_like(images, images->model, &j->imager, averages->points, model, error));
    return vic_fit_closures(averages, model, j->scans->variance_scale,
                            j->compact->field.within_site, &j->out->closures, error);
}

/* Otherwise the model is averaged as the calibrated data are. */
static vic_status score_samples(job *j, vic_error *error) {
    const vic_visibilities *data = j->out->calibrated;
    const vic_timeline *timeline = j->out->timeline;
    const vic_images *images = j->attempt.images;
    VIC_AUTO vic_spans *spans =
        vic_cut_spans(timeline, vic_scan_pause(timeline), averaging_time(j));
    VIC_AUTO vic_complex *values = VIC_NEW(vic_complex, data->sample_count);
    VIC_AUTO_PTR(vic_averages) measured = NULL;
    VIC_AUTO_PTR(vic_averages) model = NULL;
    if (!spans || !values)
        return VIC_OUT_OF_MEMORY(error);
    VIC_TRY(vic_predict_like(images, images->model, &j->imager, data, values, error));
    VIC_TRY(vic_average(data, data->value, timeline, spans, &measured, error));
    VIC_TRY(vic_average(data, values, timeline, spans, &model, error));
    return vic_fit_closures(measured, model->points->value, images->variance_scale,
                            j->compact ? j->compact->field.within_site : 0, &j->out->closures,
                            error);
}

vic_status vic_self_calibrate(const vic_visibilities *data, const vic_selfcal_settings *settings,
                              const vic_imager_settings *imager, const vic_progress *progress,
                              vic_images **images, vic_calibration **calibration,
                              vic_error *error) {
    __attribute__((cleanup(end_job))) job j = {data, settings, *imager, .progress = progress};
    VIC_TRY(begin(&j, error));
    VIC_TRY(settings->mode == VIC_SELFCAL_VLBI ? calibrate_vlbi(&j, error)
                                               : calibrate_ordinary(&j, error));
    VIC_TRY(vic_apply_gains(data, j.out->timeline, j.out->gains, &j.out->calibrated, error));
    VIC_TRY(j.compact && !j.compact->field.is_wide ? score_averages(&j, error)
                                                   : score_samples(&j, error));
    if (j.compact)
        VIC_TRY(vic_add_starts_map(j.compact, j.attempt.images, error));
    *images = vic_keep_attempt(&j.attempt, progress);
    *calibration = vic_steal(&j.out);
    return VIC_OK;
}
