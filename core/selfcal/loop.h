/* Ordinary self-calibration: image, solve for the gains against the model, and image again. */
#ifndef VIC_SELFCAL_LOOP_H
#define VIC_SELFCAL_LOOP_H

#include "selfcal/attempt.h"
#include "selfcal/interval.h"

typedef struct {
    const vic_visibilities *data;
    const vic_timeline *timeline;
    const vic_imager_settings *imager;
    const vic_progress *progress;
    vic_gain_choice wanted; /* as for vic_choose_gains */
} vic_loop;

/* Of a visibility of weight 1. The weights follow the gains, so this compares calibrations on the
   data as they were measured. */
static inline double vic_residual_variance(const vic_images *images) {
    return images->chi_squared * images->variance_scale;
}

/* Says which gains the data need beside the whole model of `images`. */
vic_status vic_look_for_gains(const vic_loop *loop, const vic_images *images,
                              vic_gain_choice *choice, vic_error *error);

/* `attempt` holds the images of the data as they are, and `gains` is a table of ones. Each round
   that fits the data better replaces those two and `choice`, and is counted in `rounds`. */
vic_status vic_run_loop(const vic_loop *loop, vic_attempt *attempt, vic_complex *gains,
                        vic_gain_choice *choice, int *rounds, vic_error *error);

#endif
