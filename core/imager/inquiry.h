/* The imager's call for help, when a deconvolver cannot explain the data. */
#ifndef VIC_IMAGER_INQUIRY_H
#define VIC_IMAGER_INQUIRY_H

#include "base/progress.h"
#include "imager/predict.h"

typedef struct {
    const vic_dataset *data;
    const struct vic_imager_settings *settings;
    vic_sky_model sky;       /* the deconvolver's, so far */
    double longest_baseline; /* wavelengths */
    const vic_progress *progress;
} vic_misfit;

/* It is made at most once for an image. Any status but VIC_OK ends the imaging. */
typedef struct {
    vic_status (*make)(void *context, const vic_misfit *misfit, vic_error *error); /* may be NULL */
    void *context;
} vic_inquiry;

#endif
