/* A wall at 0 pushes every empty pixel up, and the data can hold them down only by misfitting: left
   alone, the sky stands on a pedestal of several sigma. A pixel whose spread is as large as its
   mean feels a push of 1 / mean, and one well clear of the wall feels none. Its tilt pushes back.
 */
#include "mcmc/weights.h"

#define OVERPUSH 1.08f  /* so that the sky sinks unless the data hold it up */
#define FAINTEST 0.15f  /* sky, by the sigmas that a flat one adds to the dirty image */
#define USUAL_GAIN 0.3f /* of the scales that the residual is blurred to, against the largest */
#define PACE 0.5f       /* the share of the way that a round goes */

enum {
    NEARBY = 1, /* pixels */
    AROUND = 3,
};

void vic_fit_tilts(const vic_posterior *p, const vic_walkers *walkers, vic_round_sky sky,
                   float *scratch) {
    float *log_sky = scratch, *nearness = log_sky + p->pixels, *residual = nearness + p->pixels;
    float gain = sky.psf_gain, faintest = FAINTEST / gain;
    for (size_t i = 0; i < p->pixels; i++) {
        float level = fmaxf(p->centre[i] + sky.means[i], faintest);
        log_sky[i] = logf(level);
        nearness[i] = vic_is_free(p, i) ? sky.variances[i] / (level * level) : 1;
        residual[i] = sky.residual[i];
    }
    vic_walkers_blur(walkers, NEARBY, log_sky);
    vic_walkers_blur(walkers, NEARBY, nearness);
    vic_walkers_blur(walkers, AROUND, residual);
    for (size_t i = 0; i < p->pixels; i++) {
        /* A dip takes its neighbours' level, or noise would dig it deeper in every round. */
        float level = fmaxf(expf(log_sky[i]), p->centre[i] + sky.means[i]);
        float wanted =
            level * expf(VIC_CLAMP(residual[i] / (USUAL_GAIN * gain * level + 1), -8, 8));
        float tilt = OVERPUSH * fminf(nearness[i], 1) / (wanted + faintest);
        p->tilts[i] += PACE * (tilt - p->tilts[i]);
    }
}
