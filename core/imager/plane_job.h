/* What the stages of vic_make_images share. */
#ifndef VIC_IMAGER_PLANE_JOB_H
#define VIC_IMAGER_PLANE_JOB_H

#include "base/statistics.h"
#include "imager/imager.h"
#include "imager/posing.h"

typedef struct vic_plane_job {
    const vic_dataset *data;
    const vic_imager_settings *settings;
    const vic_progress *progress;
    size_t pixels, device_mark;

    vic_weighter *own_weighter;
    bool is_weighted; /* otherwise than by the stored weights */
    vic_measurement *measurement;
    vic_weighted_data imaging, natural;
    uint8_t *observed; /* NULL for everywhere */
    bool has_inquired;
    vic_images *images;
} vic_plane_job;

static inline vic_optics vic_optics_of(const vic_plane_job *j) {
    const vic_imager_settings *s = j->settings;
    return (vic_optics){s->geometry, s->gridder, s->accuracy, j->images->reference_frequency,
                        s->pattern,  s->device};
}

static inline const vic_sensitivity *vic_sensitivity_of(const vic_weighted_data *data) {
    return vic_measurement_sensitivity(data->measurement, data->kind);
}

static inline vic_model vic_model_of(const vic_plane_job *j, vic_weight_kind kind) {
    const vic_images *images = j->images;
    bool is_empty = vic_peak(images->model, images->model_term_count * j->pixels) == 0;
    return (vic_model){is_empty ? NULL : images->model, images->model_term_count, kind};
}

/* The weights, the noise, the dirty image, the PSF and the beams. */
vic_status vic_invert_plane(vic_plane_job *j, vic_error *error);

/* The mask, the model, its residual and the findings. */
vic_status vic_deconvolve_plane(vic_plane_job *j, vic_error *error);

/* As a problem's review_data. The context is one of the job's weighted data. */
vic_status vic_review_data(void *context, const float *model, bool is_suspect, double *noise,
                           vic_error *error);

#endif
