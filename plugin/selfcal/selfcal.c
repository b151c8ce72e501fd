#include "plugin/selfcal/selfcal.h"

#include "fits_io/uvfits.h"
#include "plugin/parameters/wording.h"
#include "plugin/selfcal/solutions.h"
#include "repair/repair.h"
#include "visibility/memory_source.h"

/* Extended flux below this share of the image's is no news. */
#define NOTABLE_FLUX 0.25
#define NOTABLE_SYSTEMATIC 0.05

bool vic_self_calibrates(const vic_arguments *arguments) {
    return vic_choice(arguments, VIC_P_SELFCAL) != VIC_SELFCAL_NONE &&
           !vic_stops_at_dirty(arguments);
}

bool vic_selfcal_sizes_image(const vic_arguments *arguments) {
    return vic_self_calibrates(arguments) &&
           vic_choice(arguments, VIC_P_SELFCAL) == VIC_SELFCAL_VLBI;
}

/* Self-calibration keeps a calibrated copy, and averages. */
double vic_visibility_bytes(const vic_arguments *arguments, const vic_visibilities *data) {
    double one = 20.0 * (double)data->sample_count + 64.0 * (double)data->row_count;
    return vic_self_calibrates(arguments) ? 2.5 * one : one;
}

static vic_status check_data(const vic_dataset *data, const vic_imager_settings *settings,
                             vic_error *error) {
    if (data->pointing_count > 1 || settings->gridder == VIC_GRIDDER_MOSAIC)
        return VIC_FAIL(error, VIC_BAD_PARAMETER,
                        "--selfcal does not take a mosaic: choose one pointing with --field");
    if (!data->whole || data->ranks.count > 1)
        return VIC_FAIL(error, VIC_TOO_LARGE,
                        "--selfcal needs all the visibilities in the memory of one process: select "
                        "fewer, as with --spw");
    if (settings->is_signed)
        return VIC_FAIL(error, VIC_BAD_PARAMETER, "--selfcal needs a sky that is positive");
    if (!data->whole->station_count)
        return VIC_FAIL(error, VIC_BAD_INPUT, "--selfcal needs to know each row's stations");
    return VIC_OK;
}

static void tell_of_search(const vic_calibration *c, const vic_images *images,
                           const vic_progress *progress) {
    vic_consensus poll = c->consensus;
    if (poll.agreeing < poll.good)
        vic_note(
            progress,
            "the data do not settle the image: %d of %d starts fit equally well, and %d of them "
            "show something else (correlation %.2f). The starts image holds both; trust only "
            "what they share",
            poll.good, poll.starts, poll.good - poll.agreeing, poll.agreement);
    else if (poll.good == 1)
        vic_note(progress,
                 "only 1 of %d starts reached this fit, so a better one may exist: see whether "
                 "another --seed gives the same image",
                 poll.starts);
    else
        vic_note(progress, "%d of %d starts reached the best fit, and all show the same image",
                 poll.good, poll.starts);
    if (c->systematic > NOTABLE_SYSTEMATIC)
        vic_note(progress,
                 "errors of %.0f%% remain that no station's gain explains: the source may vary, or "
                 "reach beyond the field",
                 100 * c->systematic);
    if (c->extended_flux > NOTABLE_FLUX * images->flux)
        vic_note(progress, "baselines within a site see %s more, which is left out of the image",
                 VIC_QUANTITY_TEXT(c->extended_flux, VIC_FLUX));
}

static void tell(const vic_calibration *c, const vic_images *images, const vic_progress *progress) {
    if (c->interval == 0)
        vic_note(progress, "self-calibration found no gain errors above the noise, and left the "
                           "data as they are");
    else
        vic_note(progress,
                 "solved for the gains of %d stations every %s%s; chi-squared is %.3g a closure "
                 "phase and %.3g a log closure amplitude",
                 c->timeline->station_count, VIC_QUANTITY_TEXT(c->interval, VIC_TIME),
                 c->joins_bands ? ", over all bands together" : "", c->closures.phase,
                 c->closures.amplitude);
    if (c->consensus.starts)
        tell_of_search(c, images, progress);
}

static void add_figures(const vic_calibration *c, vic_findings *findings) {
    const struct {
        bool is_known;
        vic_found_figure figure;
    } rows[] = {
        {true,
         {"selfcal_interval_seconds", "SOLINT", "[s] of the gains; 0 if none were needed",
          c->interval, NULL}},
        {true, {"selfcal_rounds", .value = c->rounds}},
        {c->closures.phase_count,
         {"closure_phase_chi_squared", "CHI2CPH", "for each closure phase", c->closures.phase,
          NULL}},
        {c->closures.amplitude_count,
         {"closure_amplitude_chi_squared", "CHI2LCA", "for each log closure amplitude",
          c->closures.amplitude, NULL}},
        {c->consensus.starts, {"selfcal_starts", .value = c->consensus.starts}},
        {c->consensus.starts, {"selfcal_good_starts", .value = c->consensus.good}},
        {c->consensus.starts,
         {"selfcal_agreement", "AGREEMNT", "least correlation of equally good fits",
          c->consensus.agreement, NULL}},
        {c->consensus.starts, {"selfcal_extended_flux_jy", .value = c->extended_flux}},
        {c->pulse > 0, {"selfcal_pulse_arcsec", .value = c->pulse / VIC_ARCSEC}},
        {c->consensus.starts, {"selfcal_systematic_noise", .value = c->systematic}},
    };
    for (size_t i = 0; i < VIC_COUNT(rows); i++)
        if (rows[i].is_known)
            vic_add_figure(findings, rows[i].figure);
}

static vic_status write_calibrated(const void *context, const char *path, vic_error *error) {
    const vic_solutions *solutions = context;
    VIC_AUTO_PTR(vic_source) source = NULL;
    VIC_TRY(vic_source_of_visibilities(solutions->calibration->calibrated, -1, &source, error));
    return vic_uvfits_write(path, source, error);
}

static void free_solutions(void *solutions) {
    vic_solutions_free(solutions);
}

/* Takes the calibration. The first attachment owns what they all write from. */
static vic_status attach_files(vic_calibration *calibration, vic_findings *findings,
                               const vic_progress *progress, vic_error *error) {
    vic_solutions *solutions;
    VIC_TRY(vic_list_solutions(calibration, &solutions, error));
    vic_attach(findings,
               (vic_attachment){".gains.csv", vic_write_gains_table, free_solutions, solutions});
    vic_attach(findings, (vic_attachment){".gains.png", vic_write_gains_plot, NULL, solutions});

    VIC_AUTO_PTR(vic_source) source = NULL;
    VIC_TRY(vic_source_of_visibilities(calibration->calibrated, -1, &source, error));
    vic_error obstacle;
    if (vic_uvfits_check(source, &obstacle) == VIC_OK)
        vic_attach(findings,
                   (vic_attachment){".calibrated.uvfits", write_calibrated, NULL, solutions});
    else
        vic_note(progress, "the calibrated data are not written: %s", obstacle.message);
    return VIC_OK;
}

vic_status vic_make_calibrated_images(const vic_arguments *arguments, const vic_dataset *data,
                                      const vic_imager_settings *settings,
                                      const vic_progress *progress, vic_images **result,
                                      vic_error *error) {
    if (!vic_self_calibrates(arguments))
        return vic_make_repaired_images(data, settings, progress, result, error);
    VIC_TRY(check_data(data, settings, error));
    VIC_TRY(vic_require_memory(
        vic_imaging_bytes(settings) + vic_visibility_bytes(arguments, data->whole), error,
        "self-calibrating %zu visibilities", data->whole->sample_count));
    vic_selfcal_settings selfcal = {vic_choice(arguments, VIC_P_SELFCAL),
                                    vic_number(arguments, VIC_P_SOLINT, 0),
                                    (uint64_t)vic_number(arguments, VIC_P_SEED, 0)};
    VIC_AUTO_PTR(vic_images) images = NULL;
    vic_calibration *calibration;
    VIC_TRY(vic_self_calibrate(data->whole, &selfcal, settings, progress, &images, &calibration,
                               error));
    if (!settings->geometry.nx || !settings->geometry.cell_x)
        vic_note(progress, "chose %s for the source", VIC_GEOMETRY_TEXT(images->geometry));
    tell(calibration, images, progress);
    add_figures(calibration, &images->findings);

    VIC_TRY(attach_files(calibration, &images->findings, progress, error));
    *result = vic_steal(&images);
    return VIC_OK;
}
