#include "selfcal/loop.h"

#include <stdlib.h>
#include <string.h>

#include "base/statistics.h"

/* A round that leaves these shares of the misfit and of the residual image is the last. */
#define SETTLED_MISFIT 0.97
#define SETTLED_RESIDUAL 0.85
#define MOMENTUM 0.6f
/* A hole deeper than this many sigma is an artefact, and the model is trusted from this share of
   its depth up. */
#define NOISE_HOLE 6.0
#define TRUSTED_SHARE 0.6f

enum {
    MOST_ROUNDS = 8
};

static vic_status match_model(const vic_loop *loop, const vic_images *images, const float *model,
                              vic_match *matches, vic_error *error) {
    VIC_AUTO vic_complex *values = VIC_NEW(vic_complex, loop->data->sample_count);
    if (!values)
        return VIC_OUT_OF_MEMORY(error);
    VIC_TRY(vic_predict_like(images, model, loop->imager, loop->data, values, error));
    vic_match_rows(loop->data, values, matches);
    return VIC_OK;
}

vic_status vic_look_for_gains(const vic_loop *loop, const vic_images *images,
                              vic_gain_choice *choice, vic_error *error) {
    VIC_AUTO vic_match *matches = VIC_NEW(vic_match, loop->data->row_count);
    if (!matches)
        return VIC_OUT_OF_MEMORY(error);
    VIC_TRY(match_model(loop, images, images->model, matches, error));
    return vic_choose_gains(loop->data, loop->timeline, matches, images->variance_scale,
                            loop->wanted, choice, error);
}

/* A deconvolver fits some of the gain errors as sky, which would hold them in place. They make
   holes and peaks alike, so the model is kept only where the image stands above its holes. */
static float trusted_level(const vic_images *images) {
    float hole = 0, peak = 0;
    for (size_t i = 0; i < vic_pixel_count(images->geometry); i++) {
        hole = fmaxf(hole, -images->image[i]);
        peak = fmaxf(peak, images->image[i]);
    }
    return hole < NOISE_HOLE * images->thermal_noise ? -INFINITY
                                                     : fminf(TRUSTED_SHARE * hole, peak / 2);
}

/* What the model and the gains can both explain passes slowly from one to the other, so the model
   is taken further the way that it went since `earlier`, which may be NULL. */
static void prepare_model(const vic_images *images, const vic_images *earlier, float *model) {
    size_t pixels = vic_pixel_count(images->geometry);
    float level = trusted_level(images);
    for (size_t i = 0; i < pixels * images->model_term_count; i++) {
        float trend = earlier && i < pixels ? images->model[i] - earlier->model[i] : 0;
        model[i] = images->image[i % pixels] > level ? images->model[i] + MOMENTUM * trend : 0;
    }
}

/* Without this the flux scale would drift to the model's, which lacks what is not deconvolved. Each
   cell's amplitudes count as its stations' data do. */
static void keep_flux_scale(const vic_loop *loop, const vic_match *matches, vic_complex *gains) {
    const vic_timeline *timeline = loop->timeline;
    double sum = 0, count = 0;
    for (size_t cell = 0; cell < timeline->count * timeline->band_count; cell++) {
        const vic_complex *own = gains + cell * timeline->station_count;
        for (uint32_t i = timeline->first[cell]; i < timeline->first[cell + 1]; i++) {
            const vic_row *row = &loop->data->rows[timeline->rows[i]];
            if (!(matches[timeline->rows[i]].power > 0))
                continue;
            sum += logf(vic_power(own[timeline->station[row->antenna1]]) *
                        vic_power(own[timeline->station[row->antenna2]]));
            count += 4;
        }
    }
    float scale = exp(-sum / fmax(count, 1));
    for (size_t i = 0; i < vic_gain_count(timeline); i++)
        gains[i] = vic_scaled(gains[i], scale);
}

static vic_status solve_round(const vic_loop *loop, const vic_images *images,
                              const vic_images *earlier, vic_complex *gains,
                              vic_gain_choice *choice, vic_error *error) {
    VIC_AUTO float *model =
        VIC_NEW(float, vic_pixel_count(images->geometry) * images->model_term_count);
    VIC_AUTO vic_match *matches = VIC_NEW(vic_match, loop->data->row_count);
    if (!model || !matches)
        return VIC_OUT_OF_MEMORY(error);
    prepare_model(images, earlier, model);
    VIC_TRY(match_model(loop, images, model, matches, error));
    VIC_TRY(vic_choose_gains(loop->data, loop->timeline, matches, images->variance_scale,
                             loop->wanted, choice, error));
    if (choice->length == 0)
        return VIC_OK;
    VIC_TRY(
        vic_solve_chosen_gains(loop->data, loop->timeline, matches, *choice, gains, NULL, error));
    if (choice->fits_amplitudes)
        keep_flux_scale(loop, matches, gains);
    return VIC_OK;
}

/* Generalised cross-validation: any gains lower the residual, by the noise that they take up. */
static double misfit(const vic_loop *loop, const vic_images *images, double freedom) {
    double kept = 1 - freedom / (2.0 * loop->data->usable_count);
    return vic_residual_variance(images) / (kept * kept);
}

vic_status vic_run_loop(const vic_loop *loop, vic_attempt *attempt, vic_complex *gains,
                        vic_gain_choice *choice, int *rounds, vic_error *error) {
    VIC_AUTO vic_complex *tried_gains = vic_unit_gains(loop->timeline);
    VIC_AUTO_PTR(vic_visibilities) calibrated = NULL;
    VIC_AUTO_PTR(vic_images) earlier = NULL;
    if (!tried_gains)
        return VIC_OUT_OF_MEMORY(error);
    double best = misfit(loop, attempt->images, 0);
    for (*rounds = 0; *rounds < MOST_ROUNDS;) {
        vic_gain_choice tried;
        VIC_TRY(
            vic_advance(loop->progress, "self-calibrating", (double)*rounds / MOST_ROUNDS, error));
        VIC_TRY(solve_round(loop, attempt->images, *rounds > 1 ? earlier : NULL, tried_gains,
                            &tried, error));
        if (tried.length == 0)
            break;
        vic_images_free(vic_steal(&earlier));
        VIC_TRY(vic_apply_gains(loop->data, loop->timeline, tried_gains, &calibrated, error));
        VIC_AUTO_ATTEMPT next = {0};
        VIC_TRY(vic_attempt_images(calibrated, loop->imager, loop->progress, &next, error));
        double ratio = misfit(loop, next.images, tried.freedom) / best;
        if (!(ratio < 1))
            break;
        best *= ratio;
        earlier = vic_steal(&attempt->images);
        vic_replace_attempt(attempt, &next);
        memcpy(gains, tried_gains, vic_gain_count(loop->timeline) * sizeof *gains);
        *choice = tried;
        ++*rounds;
        if (ratio > SETTLED_MISFIT &&
            attempt->images->residual_rms > SETTLED_RESIDUAL * earlier->residual_rms)
            break;
    }
    return VIC_OK;
}
