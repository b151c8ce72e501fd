/* The first stage of imaging a plane. */
#include "imager/plane_job.h"
#include "imager/restore.h"
#include "imager/vetting.h"

/* Gridding errors are kept below this share of the noise, whatever accuracy was asked for. */
#define TOLERATED_ERROR 0.1

static vic_status measure(vic_plane_job *j, vic_error *error) {
    const vic_imager_settings *s = j->settings;
    vic_images *images = j->images;
    const vic_weighter *weighter = s->weighter;
    j->is_weighted = !vic_is_plain_natural(s->weighting);
    if (j->is_weighted && !weighter) {
        vic_weighting weighting = s->weighting;
        if (weighting.fractional_bandwidth == 0)
            weighting.fractional_bandwidth =
                vic_fractional_bandwidth(j->data->lowest_frequency, j->data->highest_frequency);
        VIC_TRY(vic_weighter_create(j->data, s->geometry, weighting, &j->own_weighter, error));
        weighter = j->own_weighter;
    }
    /* Emission beyond the limit would otherwise count against the likelihood. */
    double limit = s->deconvolver.has_likelihood ? 0 : s->pblimit;
    vic_optics optics = vic_optics_of(j);
    VIC_TRY(vic_measurement_create(j->data, &optics, j->is_weighted ? weighter : NULL, limit,
                                   &j->measurement, error));

    j->imaging =
        (vic_weighted_data){j->measurement, VIC_IMAGING_WEIGHTS, .terms = images->term_count};
    j->natural =
        (vic_weighted_data){j->measurement, VIC_STORED_WEIGHTS, .terms = images->term_count};
    const vic_sensitivity *imaging = vic_sensitivity_of(&j->imaging),
                          *natural = vic_sensitivity_of(&j->natural);
    if (s->noise > 0)
        images->variance_scale = s->noise * s->noise / natural->variance;
    else
        VIC_TRY(vic_dataset_variance_scale(j->data, &images->variance_scale, error));
    j->imaging.noise = sqrt(images->variance_scale * imaging->variance);
    j->natural.noise = sqrt(images->variance_scale * natural->variance);
    j->imaging.noise_power = j->natural.noise_power =
        2 * images->variance_scale * (double)j->data->usable_count;
    for (size_t k = 0; k < VIC_COUNT(images->weight_sums); k++)
        images->weight_sums[k] = imaging->sum * imaging->moments[k];
    if (vic_orthonormal_polynomials(natural->moments, s->term_count).count < s->term_count)
        return VIC_FAIL(
            error, VIC_BAD_PARAMETER,
            "the data's frequencies are too few or too close for %d Taylor terms: lower --nterms",
            s->term_count);
    if (s->deconvolver.run && !s->skip_phase_check)
        VIC_TRY(vic_dataset_check_phases(j->data, images->variance_scale, error));
    return VIC_OK;
}

static vic_status make_dirty_image(vic_plane_job *j, vic_error *error) {
    vic_images *images = j->images;
    VIC_TRY(vic_residual_images(j->measurement, (vic_model){0}, images->term_count, images->dirty,
                                error));
    if (isnan(vic_peak(images->dirty, j->pixels)))
        return VIC_FAIL(
            error, VIC_BAD_INPUT,
            "the visibilities or their weights are too large to image in single precision");
    return VIC_OK;
}

static vic_status make_accurate_dirty_image(vic_plane_job *j, vic_error *error) {
    VIC_TRY(make_dirty_image(j, error));
    double enough = TOLERATED_ERROR * j->imaging.noise / vic_rms(j->images->dirty, j->pixels);
    enough = fmax(enough, VIC_BEST_ACCURACY);
    if (!j->settings->deconvolver.run || enough > j->settings->accuracy / 2)
        return VIC_OK;
    vic_measurement_set_accuracy(j->measurement, enough);
    return make_dirty_image(j, error);
}

static vic_status find_primary_beam(vic_plane_job *j, vic_error *error) {
    const vic_imager_settings *s = j->settings;
    vic_images *images = j->images;
    const vic_sensitivity *mosaic = vic_sensitivity_of(&j->imaging);
    if (mosaic->gain && s->plane == 0 && vic_mistakes_dish(&s->pattern, j->data->pointings))
        vic_note(j->progress,
                 "warning: the data give ALMA dishes of %g m, which tclean's conventions take for "
                 "those of 7 m: correct DISH_DIAMETER if they are of 12 m",
                 j->data->pointings->dish_diameter);
    if (mosaic->gain) {
        images->primary_beam = VIC_COPY(mosaic->primary_beam, j->pixels);
        images->weight = VIC_COPY(mosaic->weight, j->pixels);
        j->observed = VIC_NEW(uint8_t, j->pixels);
        if (!images->primary_beam || !images->weight || !j->observed)
            return VIC_OUT_OF_MEMORY(error);
        for (size_t i = 0; i < j->pixels; i++)
            j->observed[i] = mosaic->gain[i] > 0;
        return VIC_OK;
    }
    bool is_needed = s->pbcor || s->pbmask > 0;
    vic_status known = vic_check_primary_beam(&s->pattern, j->data->pointings, error);
    if (is_needed ? known != VIC_OK : known != VIC_OK || !s->wants_primary_beam)
        return is_needed ? known : VIC_OK;
    if (!(images->primary_beam = VIC_NEW(float, j->pixels)))
        return VIC_OUT_OF_MEMORY(error);
    vic_draw_primary_beam(&s->pattern, j->data->pointings, images->reference_frequency, s->geometry,
                          images->primary_beam);
    return VIC_OK;
}

vic_status vic_invert_plane(vic_plane_job *j, vic_error *error) {
    vic_images *images = j->images;
    VIC_TRY(vic_advance(j->progress, "gridding", 0, error));
    VIC_TRY(measure(j, error));
    if (!(images->dirty = VIC_NEW(float, images->term_count * j->pixels)))
        return VIC_OUT_OF_MEMORY(error);
    VIC_TRY(make_accurate_dirty_image(j, error));
    VIC_TRY(vic_advance(j->progress, "gridding", 0.6, error));
    VIC_TRY(vic_make_psfs(&j->imaging, images->geometry, error));
    images->beam = vic_fit_beam(j->imaging.psf, vic_doubled(images->geometry));
    images->jvm_factor =
        vic_jvm_factor(j->imaging.psf, vic_doubled(images->geometry), images->beam);
    images->thermal_noise = images->outcome.noise = j->imaging.noise;
    images->w_planes = vic_measurement_w_planes(j->measurement);
    VIC_TRY(find_primary_beam(j, error));
    return vic_advance(j->progress, "gridding", 1, error);
}
