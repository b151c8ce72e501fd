#include "imager/posing.h"

#include <stdlib.h>

void vic_weighted_data_clear(vic_weighted_data *data) {
    free(data->psf);
    vic_spectrum_fit_free(data->spectrum);
    vic_response_free(data->response);
}

vic_status vic_make_psfs(vic_weighted_data *data, vic_geometry geometry, vic_error *error) {
    int count = 2 * data->terms - 1;
    data->psf = VIC_NEW(float, count *vic_pixel_count(vic_doubled(geometry)));
    if (!data->psf)
        return VIC_OUT_OF_MEMORY(error);
    return vic_double_size_psfs(data->measurement, data->kind, count, NULL, data->psf, error);
}

static vic_status exact_residual(void *context, const float *model, float *residual,
                                 vic_error *error) {
    vic_weighted_data *data = context;
    if (vic_spectrum_terms(data->spectrum) > 1)
        return vic_spectrum_residual(data->spectrum, model, residual, error);
    return vic_residual_images(data->measurement, (vic_model){model, data->terms, data->kind},
                               data->terms, residual, error);
}

static vic_status quick_response(void *context, float *image, vic_error *error) {
    vic_weighted_data *data = context;
    if (!data->response)
        VIC_TRY(vic_response_create(data->measurement, data->kind, data->terms, &data->response,
                                    error));
    vic_apply_response(data->response, image);
    return VIC_OK;
}

static vic_status exact_response(void *context, float *image, vic_error *error) {
    vic_weighted_data *data = context;
    if (vic_response_is_exact(data->measurement))
        return quick_response(data, image, error);
    return vic_sky_response(data->measurement, data->kind, data->terms, image, error);
}

vic_model vic_weighted_model(const vic_weighted_data *data, const float *model) {
    return model && data->spectrum ? vic_spectrum_model(data->spectrum, model)
                                   : (vic_model){model, data->terms, data->kind};
}

static vic_status chi_squared(void *context, const float *model, double *value, vic_error *error) {
    vic_weighted_data *data = context;
    VIC_TRY(vic_residual_power(data->measurement, vic_weighted_model(data, model), value, error));
    *value /= data->noise_power;
    return VIC_OK;
}

static vic_status follow_spectrum(void *context, const vic_spectrum_step *step, int *terms,
                                  vic_error *error) {
    vic_weighted_data *data = context;
    VIC_TRY(vic_fit_spectrum(data->spectrum, step, error));
    *terms = vic_spectrum_terms(data->spectrum);
    return VIC_OK;
}

void vic_connect_problem(vic_weighted_data *data, bool psf_is_exact, vic_problem *problem) {
    problem->term_count = data->terms;
    problem->psf = data->psf;
    problem->noise = data->noise;
    problem->context = data;
    problem->chi_squared = chi_squared;
    problem->exact_residual = psf_is_exact ? NULL : exact_residual;
    problem->exact_response = psf_is_exact ? NULL : exact_response;
    problem->quick_response = problem->observed ? quick_response : NULL;
    problem->follow_spectrum = data->spectrum ? follow_spectrum : NULL;
}
