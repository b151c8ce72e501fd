/* A short interval follows the gains closely and has noisy solutions. What the gains explain beyond
   their share of the noise is their signal, and a Wiener filter would take out signal^2 / (signal +
   noise) of it: the interval with the most of that wins.

   The noise is measured from what the gains leave on the baselines. A faulty model leaves as much
   there as it puts into the gains, so its errors are not mistaken for the stations'. */
#include "selfcal/interval.h"

/* The signal that counts: in standard deviations of the noise's power, and as a share of it. */
#define SIGNIFICANCE 5.0
#define LEAST_SIGNAL 0.25
#define LADDER_STEP 3.0
/* The spreads of phase and log amplitude while trying intervals, which only tame weak stations. */
#define LOOSE_PHASE 2.0
#define LOOSE_AMPLITUDE 0.5

typedef struct {
    double benefit;
    double precision; /* of the prior */
    double freedom;
} verdict;

static verdict judge(vic_gain_variance v, double thermal) {
    double variance = fmax(v.closures > 0 ? v.unexplained / v.closures : 0, thermal);
    double noise = variance * v.gain_count, signal = v.explained - noise;
    if (!(signal > LEAST_SIGNAL * noise &&
          signal > SIGNIFICANCE * variance * sqrt(2 * v.gain_count)))
        return (verdict){0, v.information * v.gain_count, 0};
    return (verdict){signal * signal / v.explained, variance * v.information / signal,
                     v.gain_count * signal / v.explained};
}

vic_status vic_solve_chosen_gains(const vic_visibilities *data, const vic_timeline *timeline,
                                  const vic_match *matches, vic_gain_choice choice,
                                  vic_complex *gains, vic_gain_evidence *evidence,
                                  vic_error *error) {
    VIC_AUTO vic_spans *spans = vic_cut_spans(timeline, vic_scan_pause(timeline), choice.length);
    VIC_AUTO vic_gain_prior *priors = VIC_NEW(vic_gain_prior, timeline->station_count);
    if (!spans || !priors)
        return VIC_OUT_OF_MEMORY(error);
    for (int s = 0; s < timeline->station_count; s++)
        priors[s] = choice.prior;
    vic_gain_plan plan = {spans, choice.joins_bands, choice.fits_amplitudes, priors};
    return vic_solve_gains(data, timeline, matches, &plan, gains, evidence, error);
}

static double longest_scan(const vic_timeline *timeline) {
    double longest = 0, pause = vic_scan_pause(timeline);
    for (size_t i = 1, begin = 0; i < timeline->count; i++) {
        begin = timeline->time[i] - timeline->time[i - 1] > pause ? i : begin;
        longest = fmax(longest, timeline->time[i] - timeline->time[begin]);
    }
    return longest + timeline->step;
}

vic_status vic_choose_gains(const vic_visibilities *data, const vic_timeline *timeline,
                            const vic_match *matches, double variance_scale, vic_gain_choice wanted,
                            vic_gain_choice *choice, vic_error *error) {
    vic_gain_choice tried = wanted;
    tried.prior = (vic_gain_prior){variance_scale / pow(LOOSE_PHASE, 2),
                                   variance_scale / pow(LOOSE_AMPLITUDE, 2)};
    double longest = wanted.length ? wanted.length : longest_scan(timeline), best = 0;
    *choice = (vic_gain_choice){0};
    for (int joined = 0; joined <= (timeline->band_count > 1); joined++)
        for (int rung = 0; rung == 0 || tried.length < longest; rung++) {
            tried.joins_bands = joined;
            tried.length =
                wanted.length ? longest : fmin(timeline->step * pow(LADDER_STEP, rung), longest);
            vic_gain_evidence evidence;
            VIC_TRY(vic_solve_chosen_gains(data, timeline, matches, tried, NULL, &evidence, error));
            verdict phase = judge(evidence.phase, variance_scale), amplitude = {0};
            if (wanted.fits_amplitudes)
                amplitude = judge(evidence.amplitude, variance_scale);
            double benefit = phase.benefit + amplitude.benefit;
            if (benefit > best) {
                best = benefit;
                *choice = (vic_gain_choice){tried.length,
                                            joined,
                                            amplitude.benefit > 0,
                                            {phase.precision, amplitude.precision},
                                            phase.freedom + amplitude.freedom};
            }
        }
    return VIC_OK;
}
