#include "plugin/commands/imager_settings.h"

#include "diffusion/sampler.h"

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

static vic_clean_settings clean_settings(const vic_arguments *arguments) {
    static const vic_clean_algorithm algorithms[] = {[VIC_METHOD_HOGBOM] = VIC_HOGBOM,
                                                     [VIC_METHOD_CLARK] = VIC_CLARK,
                                                     [VIC_METHOD_MULTISCALE] = VIC_MULTISCALE};
    const vic_setting *scales = &arguments->values[VIC_P_SCALES];
    vic_clean_settings settings = {
        .algorithm = algorithms[vic_choice(arguments, VIC_P_DECONVOLVER)],
        .niter = (long)vic_number(arguments, VIC_P_NITER, -1),
        .gain = vic_number(arguments, VIC_P_GAIN, 0),
        .threshold = vic_number(arguments, VIC_P_THRESHOLD, 0),
        .nsigma = vic_number(arguments, VIC_P_NSIGMA, 0),
        .cyclefactor = vic_number(arguments, VIC_P_CYCLEFACTOR, 0),
        .scale_count = (int)scales->count,
    };
    for (size_t i = 0; i < scales->count; i++)
        settings.scales[i] = scales->numbers[i].value;
    return settings;
}

static vic_vicddpm_settings vicddpm_settings(const vic_arguments *arguments) {
    return (vic_vicddpm_settings){
        .sky = vic_choice(arguments, VIC_P_SKY),
        .steps = (int)vic_number(arguments, VIC_P_STEPS, 0),
        .sample_count = (int)vic_number(arguments, VIC_P_NSAMPLES, 0),
        .seed = (uint64_t)vic_number(arguments, VIC_P_SEED, 0),
        .noise_is_known = arguments->given[VIC_P_NOISE],
    };
}

vic_status vic_imager_settings_from(const vic_arguments *arguments, vic_imager_settings *settings,
                                    vic_error *error) {
    *settings = (vic_imager_settings){
        .geometry = vic_given_geometry(arguments, VIC_P_IMSIZE, VIC_P_CELL),
        .weighting = {.scheme = vic_choice(arguments, VIC_P_WEIGHTING),
                      .robust = vic_number(arguments, VIC_P_ROBUST, 0)},
        .accuracy = vic_number(arguments, VIC_P_ACCURACY, 0),
        .noise = vic_number(arguments, VIC_P_NOISE, 0),
        .skip_phase_check = !vic_choice(arguments, VIC_P_PHASECHECK),
    };
    if (vic_stops_at_dirty(arguments)) {
        settings->deconvolver = VIC_DECONVOLVE_NONE;
    } else if (vic_choice(arguments, VIC_P_DECONVOLVER) != VIC_METHOD_VICDDPM) {
        settings->deconvolver = VIC_DECONVOLVE_CLEAN;
        settings->clean = clean_settings(arguments);
    } else if (arguments->given[VIC_P_NITER]) {
        return VIC_FAIL(error, VIC_BAD_PARAMETER,
                        "--niter counts CLEAN components, and vicddpm has none: leave it out, or "
                        "use --deconvolver hogbom, clark or multiscale");
    } else {
        settings->deconvolver = VIC_DECONVOLVE_VICDDPM;
        settings->vicddpm = vicddpm_settings(arguments);
    }
    return read_taper(&arguments->values[VIC_P_UVTAPER], &settings->weighting.taper, error);
}

/* Only the work that a GPU would take over counts. The times are for one core of a Zen 5. */
vic_workload vic_imaging_workload(const vic_imager_settings *settings,
                                  const vic_visibilities *visibilities) {
    double pixels = (double)vic_pixel_count(settings->geometry);
    double samples = (double)visibilities->sample_count;
    vic_workload work = {.cpu_seconds = 1e-7 * samples + 1e-7 * pixels,
                         .bytes = 70 * samples + 400 * pixels};
    if (settings->deconvolver == VIC_DECONVOLVE_VICDDPM) {
        const vic_vicddpm_settings *v = &settings->vicddpm;
        double passes = v->steps + v->sample_count * VIC_SAMPLER_STEPS, width = 1;
        if (v->network->design.recipe == VIC_RECIPE_PAPER) {
            passes = (double)v->steps * VIC_MAX(v->sample_count, 1);
            width = v->network->design.width / 32.0; /* roughly, against the general recipe's */
        }
        work.cpu_seconds += 6.5e-7 * width * width * passes * pixels;
        work.bytes += 400 * width * pixels;
    }
    return work;
}
