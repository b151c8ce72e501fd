#include "calibrate/noise.h"

#include "calibrate/differences.h"

/* Hanning smoothing leaves channels this far apart independent. */
enum {
    INDEPENDENT_CHANNELS = 3
};

/* Single precision ends here: the image noise over the rms visibility. */
#define LEAST_RELATIVE_NOISE 1e-6

/* Weights that give one visibility a higher signal-to-noise ratio are not believed. */
#define GREATEST_PLAUSIBLE_SNR 1e4

/* Every estimate is an upper bound, so the least is best. But one that looks like noise yields
   only to another below `margin` of it, as the later ones see less of what reaches the image. */
static void consider(vic_scatter *best, vic_scatter candidate, double margin) {
    if (candidate.scale * (1 + 2 * candidate.error) < (best->white ? margin : 1) * best->scale)
        *best = candidate;
}

static vic_scatter least_scatter(const vic_visibilities *visibilities, vic_time_scatter in_time,
                                 vic_scatter power) {
    vic_scatter best = {.scale = INFINITY};
    consider(&best, in_time.all, 1);
    consider(&best, vic_scatter_in_frequency(visibilities, INDEPENDENT_CHANNELS), 1);
    /* Between adjacent channels smoothed noise passes for smooth signal. */
    vic_scatter adjacent = vic_scatter_in_frequency(visibilities, 1);
    if (adjacent.white && in_time.channel_factor == 1)
        consider(&best, adjacent, 0.6);
    if (in_time.slow.white || !best.white)
        consider(&best, in_time.slow, in_time.all.white ? 0.5 : 0.8);
    consider(&best, in_time.amplitude, 0.5);
    power.white = false;
    consider(&best, power, 0.8);
    if (visibilities->hand_variance_scale == 0)
        return best;
    /* The hands come first: every sample went into their estimate. */
    vic_scatter hands = {.scale = visibilities->hand_variance_scale, .white = true};
    consider(&hands, best, 0.9);
    return hands;
}

vic_status vic_variance_scale(const vic_visibilities *visibilities, double *scale,
                              vic_error *error) {
    if (visibilities->usable_count == 0)
        return VIC_FAIL(error, VIC_BAD_INPUT, "there is no usable visibility");
    vic_time_scatter in_time = vic_scatter_in_time(visibilities);
    vic_scatter power = vic_scatter_about_zero(visibilities);
    vic_scatter best = least_scatter(visibilities, in_time, power);

    if (in_time.all.scale < 1.5 * best.scale)
        best.scale *= in_time.channel_factor;
    /* Where signal hides the noise, the stored weights are the only witness. */
    if (!best.white && best.scale > 1 &&
        power.scale < GREATEST_PLAUSIBLE_SNR * GREATEST_PLAUSIBLE_SNR)
        best.scale = 1;
    double rounding = LEAST_RELATIVE_NOISE * LEAST_RELATIVE_NOISE * power.scale *
                      (double)visibilities->usable_count;
    *scale = isfinite(rounding) ? fmax(best.scale, rounding) : best.scale;
    if (*scale == 0 || isinf(*scale))
        *scale = 1;
    return VIC_OK;
}
