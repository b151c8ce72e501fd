/* One imaging of the data, which a later one may replace. Its notes are held back until it is
   kept. */
#ifndef VIC_SELFCAL_ATTEMPT_H
#define VIC_SELFCAL_ATTEMPT_H

#include "imager/imager.h"

typedef struct {
    vic_images *images;
    char notes[2048]; /* each ends with a line feed */
} vic_attempt;

void vic_attempt_clear(vic_attempt *attempt);
#define VIC_AUTO_ATTEMPT __attribute__((cleanup(vic_attempt_clear))) vic_attempt

/* Replaces what `attempt` held. */
vic_status vic_attempt_images(const vic_visibilities *data, const vic_imager_settings *settings,
                              const vic_progress *progress, vic_attempt *attempt, vic_error *error);

/* Leaves `better` empty. */
void vic_replace_attempt(vic_attempt *attempt, vic_attempt *better);

/* Passes on the notes, and hands over the images. */
vic_images *vic_keep_attempt(vic_attempt *attempt, const vic_progress *progress);

/* Fills a value for each sample of `where`, from `model`, which is shaped like that of `images`. */
vic_status vic_predict_like(const vic_images *images, const float *model,
                            const vic_imager_settings *settings, const vic_visibilities *where,
                            vic_complex *values, vic_error *error);

#endif
