#include "selfcal/loop.h"

#include <stdlib.h>
#include <string.h>

#include "base/statistics.h"
#include "selfcal/tune.h"

/* A round that lowers the misfit by less than this share is the last. */
#define SETTLED TUNE(SETTLED, 0.03)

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
   holes and peaks alike, so the model is kept only where the image stands above its deepest hole.
   NULL if out of memory. */
static float *trusted_model(const vic_images *images) {
    size_t pixels = vic_pixel_count(images->geometry);
    float *model = VIC_NEW(float, pixels * images->model_term_count), hole = 0, peak = 0;
    for (size_t i = 0; i < pixels; i++) {
        hole = fmaxf(hole, -images->image[i]);
        peak = fmaxf(peak, images->image[i]);
    }
    float level = fminf(TUNE(CLIP, 1) * hole, peak / 2);
    if (hole < TUNE(CLEANHOLE, 6) * images->thermal_noise)
        level = -INFINITY;
    if (getenv("VERBOSE")) fprintf(stderr, "\nhole %.3g sigma, peak %.3g sigma", hole / images->thermal_noise, peak / images->thermal_noise);
    for (size_t i = 0; model && i < pixels * images->model_term_count; i++)
        model[i] = images->image[i % pixels] > level ? images->model[i] : 0;
    return model;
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

static vic_status solve_round(const vic_loop *loop, const vic_images *images, vic_complex *gains,
                              vic_gain_choice *choice, vic_error *error) {
    VIC_AUTO float *model = trusted_model(images);
    VIC_AUTO vic_match *matches = VIC_NEW(vic_match, loop->data->row_count);
    if (!model || !matches)
        return VIC_OUT_OF_MEMORY(error);
    VIC_TRY(match_model(loop, images, model, matches, error));
    VIC_TRY(vic_choose_gains(loop->data, loop->timeline, matches, images->variance_scale,
                             loop->wanted, choice, error));
    if (choice->length == 0)
        return VIC_OK;
    VIC_TRY(vic_solve_chosen_gains(loop->data, loop->timeline, matches, *choice, gains, NULL, error));
    if (choice->fits_amplitudes)
        keep_flux_scale(loop, matches, gains);
    return VIC_OK;
}

/* The weights follow the gains, so this compares models on the data as they were measured. */
static double misfit(const vic_images *images) {
    return images->chi_squared * images->variance_scale;
}

vic_status vic_run_loop(const vic_loop *loop, vic_attempt *attempt, vic_complex *gains,
                        vic_gain_choice *choice, int *rounds, vic_error *error) {
    VIC_AUTO vic_complex *tried_gains = vic_unit_gains(loop->timeline);
    VIC_AUTO_PTR(vic_visibilities) calibrated = NULL;
    if (!tried_gains)
        return VIC_OUT_OF_MEMORY(error);
    for (int round = 0; round < TUNE(ROUNDS, MOST_ROUNDS); round++) {
        vic_gain_choice tried;
        VIC_TRY(vic_advance(loop->progress, "self-calibrating", (double)round / MOST_ROUNDS, error));
        VIC_TRY(solve_round(loop, attempt->images, tried_gains, &tried, error));
        if (tried.length == 0)
            break;
        VIC_TRY(vic_apply_gains(loop->data, loop->timeline, tried_gains, &calibrated, error));
        VIC_AUTO_ATTEMPT next = {0};
        VIC_TRY(vic_attempt_images(calibrated, loop->imager, loop->progress, &next, error));
        double ratio = misfit(next.images) / misfit(attempt->images);
        if (getenv("VERBOSE")) fprintf(stderr, "\nROUND %d: %.0f s, misfit %.4g ratio %.3g chi %.3g rms %.3g flux %.4g\n", round, tried.length, misfit(next.images), ratio, next.images->chi_squared, next.images->residual_rms, next.images->flux);
        if (!(ratio < 1))
            break;
        vic_replace_attempt(attempt, &next);
        memcpy(gains, tried_gains, vic_gain_count(loop->timeline) * sizeof *gains);
        *choice = tried;
        ++*rounds;
        if (ratio > 1 - SETTLED)
            break;
    }
    return VIC_OK;
}
