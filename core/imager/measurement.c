#include "imager/measurement.h"

#include <stdlib.h>
#include <string.h>

#include "base/statistics.h"

/* An error in the PSF is not averaged down as one in a visibility is, and a solve magnifies it. */
#define PSF_ACCURACY_FACTOR 0.1

enum {
    SUM_PIECES = 64
};

struct vic_measurement {
    const vic_visibilities *visibilities;
    vic_geometry geometry;
    double accuracy;
    vic_device *device;
    vic_gridder *gridder;
    vic_complex *values; /* predicted, and then perhaps turned into residuals */
    float *model;
    bool holds_residual; /* of `model` */
    int predictions;
};

vic_status vic_measurement_create(const vic_visibilities *visibilities, vic_geometry geometry,
                                  double accuracy, vic_device *device,
                                  vic_measurement **measurement, vic_error *error) {
    VIC_AUTO_PTR(vic_measurement) made = VIC_NEW(vic_measurement, 1);
    if (!made)
        return VIC_OUT_OF_MEMORY(error);
    *made = (vic_measurement){
        .visibilities = visibilities, .geometry = geometry, .accuracy = accuracy, .device = device};
    VIC_TRY(vic_gridder_create(visibilities, geometry, accuracy, VIC_W_AS_NEEDED, &made->gridder,
                               error));
    VIC_TRY(vic_gridder_move(made->gridder, device, error));
    *measurement = vic_steal(&made);
    return VIC_OK;
}

void vic_measurement_free(vic_measurement *measurement) {
    if (!measurement)
        return;
    vic_gridder_free(measurement->gridder);
    free(measurement->values);
    free(measurement->model);
    free(measurement);
}

int vic_measurement_w_planes(const vic_measurement *measurement) {
    return vic_gridder_w_planes(measurement->gridder);
}

int vic_measurement_predictions(const vic_measurement *measurement) {
    return measurement->predictions;
}

static vic_status grid(const vic_gridder *gridder, vic_geometry geometry, vic_weights weights,
                       const vic_complex *values, float *image, vic_error *error) {
    VIC_TRY(vic_grid(gridder, weights.values, values, image, error));
    vic_multiply(image, vic_pixel_count(geometry), 1 / weights.sum);
    return VIC_OK;
}

vic_status vic_dirty_image(const vic_measurement *m, vic_weights weights, float *dirty,
                           vic_error *error) {
    return grid(m->gridder, m->geometry, weights, m->visibilities->value, dirty, error);
}

vic_status vic_double_size_psf(const vic_measurement *m, vic_weights weights, float *psf,
                               vic_error *error) {
    vic_geometry doubled = vic_doubled(m->geometry);
    double accuracy = fmax(PSF_ACCURACY_FACTOR * m->accuracy, VIC_BEST_ACCURACY);
    VIC_AUTO_PTR(vic_gridder) gridder = NULL;
    VIC_TRY(vic_gridder_create(m->visibilities, doubled, accuracy, VIC_W_IGNORED, &gridder, error));
    VIC_TRY(vic_gridder_move(gridder, m->device, error));
    return grid(gridder, doubled, weights, NULL, psf, error);
}

static vic_status predict(vic_measurement *m, const float *model, vic_error *error) {
    if (!m->values)
        m->values = VIC_NEW(vic_complex, m->visibilities->sample_count);
    if (!m->values)
        return VIC_OUT_OF_MEMORY(error);
    m->holds_residual = false;
    m->predictions++;
    return vic_degrid(m->gridder, model, m->values, error);
}

vic_status vic_sky_response(vic_measurement *m, vic_weights weights, float *image,
                            vic_error *error) {
    VIC_TRY(predict(m, image, error));
    return grid(m->gridder, m->geometry, weights, m->values, image, error);
}

static vic_status subtract_model(vic_measurement *m, const float *model, vic_error *error) {
    size_t pixels = vic_pixel_count(m->geometry), samples = m->visibilities->sample_count;
    if (m->holds_residual &&
        memcmp((const char *)m->model, (const char *)model, pixels * sizeof *model) == 0)
        return VIC_OK;
    if (!m->model)
        m->model = VIC_NEW(float, pixels);
    if (!m->model)
        return VIC_OUT_OF_MEMORY(error);
    VIC_TRY(predict(m, model, error));
    const float *data = (const float *)m->visibilities->value;
    float *parts = (float *)m->values;
#pragma omp parallel for simd
    for (size_t i = 0; i < 2 * samples; i++)
        parts[i] = data[i] - parts[i];
    memcpy(m->model, model, pixels * sizeof *model);
    m->holds_residual = true;
    return VIC_OK;
}

vic_status vic_residual_image(vic_measurement *m, vic_weights weights, const float *model,
                              float *residual, vic_error *error) {
    VIC_TRY(subtract_model(m, model, error));
    return grid(m->gridder, m->geometry, weights, m->values, residual, error);
}

vic_status vic_residual_power(vic_measurement *m, const float *model, double *power,
                              vic_error *error) {
    if (model)
        VIC_TRY(subtract_model(m, model, error));
    const vic_complex *values = model ? m->values : m->visibilities->value;
    const float *weight = m->visibilities->weight;
    size_t samples = m->visibilities->sample_count;
    double pieces[SUM_PIECES];
#pragma omp parallel for
    for (size_t piece = 0; piece < SUM_PIECES; piece++) {
        double sum = 0;
        for (size_t i = samples * piece / SUM_PIECES; i < samples * (piece + 1) / SUM_PIECES; i++)
            sum += weight[i] *
                   ((double)values[i].re * values[i].re + (double)values[i].im * values[i].im);
        pieces[piece] = sum;
    }
    *power = 0;
    for (size_t piece = 0; piece < SUM_PIECES; piece++)
        *power += pieces[piece];
    return VIC_OK;
}
