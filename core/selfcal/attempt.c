#include "selfcal/attempt.h"

#include <stdio.h>
#include <string.h>

#include "imager/predict.h"

typedef struct {
    const vic_progress *progress;
    vic_attempt *attempt;
} listener;

void vic_attempt_clear(vic_attempt *attempt) {
    vic_images_free(vic_steal(&attempt->images));
    *attempt->notes = '\0';
}

void vic_replace_attempt(vic_attempt *attempt, vic_attempt *better) {
    vic_attempt_clear(attempt);
    *attempt = *better;
    better->images = NULL;
}

static bool pass_on(void *context, const char *stage, double fraction) {
    vic_error unused;
    return vic_advance(((listener *)context)->progress, stage, fraction, &unused) == VIC_OK;
}

static void hold_back(void *context, const char *text) {
    vic_attempt *attempt = ((listener *)context)->attempt;
    size_t used = strlen(attempt->notes);
    snprintf(attempt->notes + used, sizeof attempt->notes - used, "%s\n", text);
}

vic_status vic_attempt_images(const vic_visibilities *data, const vic_imager_settings *settings,
                              const vic_progress *progress, vic_attempt *attempt,
                              vic_error *error) {
    vic_attempt_clear(attempt);
    VIC_AUTO_PTR(vic_dataset) dataset = NULL;
    VIC_TRY(vic_dataset_of(data, &dataset, error));
    vic_progress held = {pass_on, hold_back, &(listener){progress, attempt}};
    return vic_make_images(dataset, settings, &held, &attempt->images, error);
}

vic_images *vic_keep_attempt(vic_attempt *attempt, const vic_progress *progress) {
    for (char *rest, *line = strtok_r(attempt->notes, "\n", &rest); line;
         line = strtok_r(NULL, "\n", &rest))
        vic_note(progress, "%s", line);
    return vic_steal(&attempt->images);
}

vic_status vic_predict_like(const vic_images *images, const float *model,
                            const vic_imager_settings *settings, const vic_visibilities *where,
                            vic_complex *values, vic_error *error) {
    vic_sky_model sky = {{images->geometry, settings->gridder, settings->accuracy,
                          images->reference_frequency, settings->pattern, settings->device},
                         .planes = model,
                         .term_count = images->model_term_count};
    return vic_predict(&sky, where, &(vic_dataset_pointing){0}, values, error);
}
