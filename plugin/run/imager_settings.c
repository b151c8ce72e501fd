#include "plugin/run/imager_settings.h"

#include "plugin/methods/usemask.h"
#include "visibility/request.h"

/* As in tclean, the first width lies along the position angle, in whichever plane it is given. */
static vic_status read_taper(const vic_setting *value, vic_beam *taper, vic_error *error) {
    if (value->count == 0)
        return VIC_OK;
    vic_quantity first = value->numbers[0], second = value->numbers[value->count > 1];
    if (first.dimension != second.dimension)
        return VIC_FAIL(error, VIC_BAD_PARAMETER,
                        "give both widths of --uvtaper as angles, or both in wavelengths");
    double along = first.value, across = second.value;
    double angle = value->count > 2 ? value->numbers[2].value : 0;
    if (first.dimension == VIC_WAVELENGTHS) {
        const double sky_fwhm_times_uv_hwhm = 2 * M_LN2 / M_PI;
        along = sky_fwhm_times_uv_hwhm / along;
        across = sky_fwhm_times_uv_hwhm / across;
    }
    angle = remainder(along < across ? angle + M_PI / 2 : angle, M_PI);
    *taper =
        (vic_beam){fmax(along, across), fmin(along, across), angle > -M_PI / 2 ? angle : -angle};
    return VIC_OK;
}

vic_status vic_imager_settings_from(const vic_arguments *arguments, vic_imager_settings *settings,
                                    vic_error *error) {
    bool is_mosaic = vic_choice(arguments, VIC_P_GRIDDER) == VIC_GRIDDER_MOSAIC;
    bool is_cube = vic_choice(arguments, VIC_P_SPECMODE) != VIC_SPECMODE_MFS;
    bool as_tclean = vic_choice(arguments, VIC_P_CONVENTIONS) == VIC_CONVENTIONS_TCLEAN;
    bool is_mtmfs = vic_choice(arguments, VIC_P_DECONVOLVER) == VIC_METHOD_MTMFS;
    *settings = (vic_imager_settings){
        .geometry = vic_given_geometry(arguments, VIC_P_IMSIZE, VIC_P_CELL),
        .weighting = {.scheme = vic_choice(arguments, VIC_P_WEIGHTING),
                      .robust = vic_number(arguments, VIC_P_ROBUST, 0),
                      .box = (int)vic_number(arguments, VIC_P_NPIXELS, 0),
                      .centres_cells = is_cube && vic_choice(arguments, VIC_P_PERCHANWEIGHTDENSITY),
                      .per_pointing = is_mosaic && vic_choice(arguments, VIC_P_MOSWEIGHT)},
        .pattern.airy = !as_tclean  ? VIC_TRUE_AIRY
                        : is_mosaic ? VIC_TCLEAN_MOSAIC_AIRY
                                    : VIC_TCLEAN_AIRY,
        .gridder = vic_choice(arguments, VIC_P_GRIDDER),
        .term_count = (int)vic_number(arguments, VIC_P_NTERMS, is_mtmfs ? 2 : 0),
        .reference_frequency = vic_number(arguments, VIC_P_REFFREQ, 0),
        .wants_primary_beam = arguments->given[VIC_P_PBLIMIT] || arguments->given[VIC_P_PBIMAGE],
        .pblimit = fabs(vic_number(arguments, VIC_P_PBLIMIT, 0.2)),
        .pbmask = vic_pbmask(arguments),
        .pbcor = vic_choice(arguments, VIC_P_PBCOR),
        .accuracy = vic_number(arguments, VIC_P_ACCURACY, 0),
        .noise = vic_number(arguments, VIC_P_NOISE, 0),
        .allows_repairs = vic_choice(arguments, VIC_P_REPAIR),
        .skip_phase_check = !vic_choice(arguments, VIC_P_PHASECHECK),
    };
    if (settings->weighting.scheme == VIC_SUPERUNIFORM && !settings->weighting.box)
        settings->weighting.box = 3;
    return read_taper(&arguments->values[VIC_P_UVTAPER], &settings->weighting.taper, error);
}

/* Only the work that a GPU would take over counts. The times are for one core of a Zen 5. */
vic_workload vic_imaging_workload(const vic_imager_settings *settings, const vic_dataset *data) {
    double pixels = (double)vic_pixel_count(settings->geometry);
    double samples = (double)data->sample_count;
    const vic_deconvolver *method = &settings->deconvolver;
    return (vic_workload){.cpu_seconds = 1e-7 * samples + (1e-7 + method->pixel_seconds) * pixels,
                          .bytes = 70 * samples + (400 + method->pixel_device_bytes) * pixels};
}
