/* The station gains that best take a model to the data. */
#ifndef VIC_SELFCAL_SOLVE_H
#define VIC_SELFCAL_SOLVE_H

#include "selfcal/batch.h"
#include "selfcal/gains.h"

typedef struct {
    const vic_spans *spans;
    bool joins_bands; /* one gain serves all of them */
    bool fits_amplitudes;
    const vic_gain_prior *priors; /* for each station; if that on phase is 0, it may be anything */
} vic_gain_plan;

/* An analysis of variance of the phases, or of the amplitudes. Sums of squares are weighted. */
typedef struct {
    double explained, gain_count; /* by the gains, and how many of those are independent */
    double unexplained, closures; /* what is left on the baselines, and its degrees of freedom */
    double information;           /* `explained`, if each gain were off by 1 */
} vic_gain_variance;

typedef struct {
    vic_gain_variance phase, amplitude;
} vic_gain_evidence;

/* `matches` has an element for each row of `data`. Either result may be NULL. */
vic_status vic_solve_gains(const vic_visibilities *data, const vic_timeline *timeline,
                           const vic_match *matches, const vic_gain_plan *plan, vic_complex *gains,
                           vic_gain_evidence *evidence, vic_error *error);

/* Fills `matches` from a model that has a value for each sample. */
void vic_match_rows(const vic_visibilities *data, const vic_complex *model, vic_match *matches);

#endif
