/* The search has one knob, a noise level s, to which the prior's weight is proportional. It starts
   near the residual's peak and is halved until it meets the data's errors, so that each round has
   little to do whatever the dynamic range. */
#include "prox/mode.h"

#include <string.h>

#include "base/statistics.h"
#include "prox/fit.h"

/* Single precision resolves nothing fainter than this, against the sky's peak in Jy/beam. */
#define LEAST_NOISE 1e-6

/* The entropy's flat default image, against the noise, for a beam of the usual width. */
#define FLAT_SKY 0.01

/* A noise that was measured on an image may be mostly sidelobes. The search then looks this much
 * deeper, unless the sky is signed: that would fit any noise, and never be stuck. */
#define IMAGE_NOISE_DOUBT 100.0
#define ABSORBED 2.0 /* the noise that it then finds is too low by about this */

#define TOLERANCE 2e-3
/* The residual's change in a round, against the noise, in tolerances: with a steady image, and
   with any. */
#define RESIDUAL_TOLERANCE 15.0
#define STILL 3.0

/* A round that has kept up with s leaves a peak of no more than this many times s. */
#define PEAK_PER_LEVEL 10.0

/* A residual is falling if a round takes it below the first share, and stuck if a halving of s
   leaves it above the second. */
#define FALLING 0.97
#define STUCK 0.8

/* An image that changes by more than this share in a round has yet to reach the residual. */
#define FORMED 0.15

/* By the time that it is seen to be stuck, s is about this much too low. */
#define OVERSHOOT 3.0
#define LEAST_LEVEL (1 / 32.0)

/* Long steps make a wavelet prior's dual chatter, so each settling round withdraws them a little.
 */
#define WITHDRAWAL 1.3

/* Errors this far above the noise take its place. They have heavy tails, whose peaks must not pass
   for sources: the deepest hole counts as DEEPEST_HOLE sigma, up to MOST_FOR_TAILS times the level.
 */
#define EXCESS 1.4
#define DEEPEST_HOLE 5.0
#define MOST_FOR_TAILS 3.0

/* An estimated noise is not good to the one part in sqrt(N) that chi-squared = N asks of it, so the
   weight rises by no more than this. Nor does it go on falling once a halving leaves more than a
   share of the misfit. */
#define MOST_ESTIMATED 2.5
#define MOST_FOR_ENTROPY 6.0
#define MOST_KNOWN 1e4
#define OUT_OF_REACH 0.85

/* Negative lobes are tried on points this far above the errors, and kept if they leave no more than
   this share of them. */
#define BRIGHT 30.0
#define LOBES_GAIN 0.2

enum {
    REVIEW_ROUNDS = 3,
    MOST_CATCHING_ROUNDS = 20,
    MOST_SETTLING_ROUNDS = 60,
    MOST_TRIALS = 12,
    MOST_MEMORY = 10,
};

typedef struct {
    const vic_mode_settings *settings;
    vic_fit fit;
    double fineness;     /* the beam's width against one of 5 pixels */
    double usual_weight; /* for a noise of 1 */
    double s;
    double noise;
    double withdrawn; /* how much brighter a pixel must be for a long step */
    int lagging;      /* rounds in a row that left a high but falling peak */
    bool has_lobes;
    double scatter; /* of the visibilities about the model, when last measured */
    bool converged;
} search;

static void end_search(search *s) {
    vic_fit_clear(&s->fit);
}

/* Found by trial on simulated observations. Halving the cell halves a sky's wavelet coefficients,
   and leaves the sum of its pixels as it was. */
static double usual_weight(vic_prior prior, double fineness) {
    if (prior.kind == VIC_PRIOR_ENTROPY)
        return 0.2;
    if (prior.dictionary.bases == VIC_DIRAC)
        return 1;
    double weight = fineness / sqrt(vic_basis_count(prior.dictionary));
    return weight * (prior.kind == VIC_PRIOR_ANALYSIS    ? 2
                     : prior.kind == VIC_PRIOR_SYNTHESIS ? 4
                                                         : 3);
}

static vic_descent_round round_of(const search *s) {
    const vic_descent *d = &s->fit.descent;
    long most = s->settings->most_iterations, left = most - s->fit.outcome->iterations;
    return (vic_descent_round){
        .weight = s->usual_weight * s->s,
        .knee = s->s / (3 * s->fineness),
        .faint = 0.3 * s->withdrawn * s->s / (s->fineness * s->fineness),
        .memory = fmin(1 + s->lagging, MOST_MEMORY),
        .iterations = most ? (int)VIC_MIN(left, d->round_length) : d->round_length,
    };
}

static bool is_spent(const search *s) {
    return s->settings->most_iterations &&
           s->fit.outcome->iterations >= s->settings->most_iterations;
}

static vic_status take_round(search *s, bool is_settled, vic_error *error) {
    double rounds = s->fit.outcome->cycles, left = fmax(log2(s->s / s->noise), 0) + 6;
    VIC_TRY(vic_advance(s->fit.problem->progress, "deconvolving", rounds / (rounds + left), error));
    double last_peak = s->fit.peak, scale = fmax(s->s, s->noise);
    VIC_TRY(vic_fit_round(&s->fit, round_of(s), scale, is_settled, error));
    bool lags = s->fit.peak > PEAK_PER_LEVEL * scale && s->fit.peak < FALLING * last_peak;
    s->lagging = lags ? s->lagging + 1 : 0;
    return VIC_OK;
}

static vic_status measure_scatter(search *s, vic_error *error) {
    const vic_problem *p = s->fit.problem;
    double chi_squared = 0;
    if (p->chi_squared)
        VIC_TRY(p->chi_squared(p->context, p->model, &chi_squared, error));
    s->scatter = sqrt(chi_squared) * p->noise / s->fit.descent.unit;
    return VIC_OK;
}

/* Calibration errors are correlated, so they may show in the residual image and hardly in
   chi-squared. With few baselines it is the other way round. */
static double errors_in_sight(const search *s) {
    const vic_fit *f = &s->fit;
    double in_image = VIC_CLAMP(f->hole / DEEPEST_HOLE, f->level, MOST_FOR_TAILS * f->level);
    double ceiling = f->problem->noise / f->descent.unit;
    in_image = fmax(in_image, fmin(ABSORBED * in_image, ceiling));
    return fmax(f->level > EXCESS ? in_image : 1, s->scatter > EXCESS ? s->scatter : 1);
}

static bool is_large(const search *s, double size) {
    return size > fmax(s->s, EXCESS);
}

/* Takes rounds at s for as long as the residual is too large for it, and still falling. `size`, if
   not NULL, follows the larger of the two scatters. */
static vic_status catch_up(search *s, double *size, vic_error *error) {
    const vic_fit *f = &s->fit;
    for (int k = 0; k < MOST_CATCHING_ROUNDS && !is_spent(s); k++) {

        VIC_TRY(take_round(s, false, error));
        bool lags = s->lagging || (!k && f->peak > PEAK_PER_LEVEL * fmax(s->s, 1));
        if (size) {
            double last_size = *size;
            if (is_large(s, s->scatter))
                VIC_TRY(measure_scatter(s, error));
            *size = fmax(f->level, s->scatter);
            lags |= is_large(s, *size) && (!k || *size < FALLING * last_size);
        }
        if (!lags)
            break;
    }
    return VIC_OK;
}

/* Halves s down to `goal`, without asking what the residual is made of. */
static vic_status descend_to(search *s, double goal, vic_error *error) {
    while (s->s > goal && !is_spent(s)) {
        VIC_TRY(catch_up(s, NULL, error));
        s->s /= 2;
    }
    s->s = goal;
    return VIC_OK;
}

/* Halves s until the residual is noise. What the prior leaves in it shrinks with s, and the data's
   errors do not: if those are met first, they become the noise. Where few modes are measured, as in
   VLBI, the prior leaves more, and s ends below the noise. */
static vic_status descend_to_noise(search *s, vic_error *error) {
    double size = s->fit.level, last_size = INFINITY;
    s->withdrawn = 1;
    while (!is_spent(s)) {
        VIC_TRY(catch_up(s, &size, error));
        if (is_large(s, size) && size > STUCK * last_size && s->fit.image_change < FORMED) {
            s->noise = s->fit.problem->noise_is_known ? 1 : errors_in_sight(s);
            s->s = fmin(s->noise, OVERSHOOT * s->s * fmax(1, s->noise / size));
            break;
        }
        if (s->s <= 1 && (!is_large(s, size) || s->s <= LEAST_LEVEL))
            break;
        s->s = s->s > 1 ? fmax(s->s / 2, 1) : s->s / 2;
        last_size = size;
    }
    return VIC_OK;
}

/* The image may drift for long in modes that neither the data nor the prior care about. */
static bool is_steady(const search *s, double tolerance) {
    double moved = s->fit.residual_change / s->noise;
    return moved < STILL * tolerance ||
           (s->fit.image_change < tolerance && moved < RESIDUAL_TOLERANCE * tolerance);
}

/* Iterates at s. If `reviews`, a raised noise level follows the errors down, and s with it. */
static vic_status settle(search *s, double tolerance, bool reviews, vic_error *error) {
    s->converged = false;
    s->withdrawn = 1;
    for (int k = 0; k < MOST_SETTLING_ROUNDS && !s->converged && !is_spent(s); k++) {
        VIC_TRY(take_round(s, k > 0, error));
        s->withdrawn *= s->fit.descent.wavelets && !s->lagging ? WITHDRAWAL : 1;
        bool steady = !s->lagging && is_steady(s, tolerance);
        if (reviews && s->noise > 1 && (steady || k % REVIEW_ROUNDS == 0)) {
            if (s->scatter > STUCK * s->noise)
                VIC_TRY(measure_scatter(s, error));
            if (errors_in_sight(s) < STUCK * s->noise) {
                s->noise = errors_in_sight(s);
                s->s = fmin(s->s, s->noise);
                continue;
            }
        }
        if (steady) {
            VIC_TRY(vic_fit_verify(&s->fit, error));
            s->converged = is_steady(s, fmax(tolerance, TOLERANCE));
        }
    }
    return VIC_OK;
}

/* Chi-squared for each value, less 1, and how near to 0 is near enough. Without the visibilities,
   the residual image stands in for them. */
static vic_status measure_misfit(search *s, double *misfit, double *enough, vic_error *error) {
    const vic_problem *p = s->fit.problem;
    VIC_TRY(measure_scatter(s, error));
    *misfit = pow((p->chi_squared ? s->scatter : s->fit.rms) / s->noise, 2) - 1;
    *enough = p->value_count > 0 ? fmin(0.01, 0.5 / sqrt(p->value_count)) : 0.01;
    return VIC_OK;
}

/* The misfit rises with s. This brackets its root, and closes in by false position. */
static vic_status fit_chi_squared(search *s, double tolerance, vic_error *error) {
    bool known = s->fit.problem->noise_is_known;
    bool is_entropy = s->settings->prior.kind == VIC_PRIOR_ENTROPY;
    double most = s->s * (known ? MOST_KNOWN : is_entropy ? MOST_FOR_ENTROPY : MOST_ESTIMATED);
    struct {
        double s, misfit;
    } ends[2] = {{0}};
    for (int trial = 0; trial < MOST_TRIALS && !is_spent(s); trial++) {
        double misfit, enough;
        VIC_TRY(measure_misfit(s, &misfit, &enough, error));
        if (ends[0].s == 0 && ends[1].s > 0 && misfit > OUT_OF_REACH * ends[1].misfit)
            break;
        ends[misfit > 0].s = s->s;
        ends[misfit > 0].misfit = misfit;
        double next = fmin(s->s * (misfit > 0 ? 0.5 : trial < 2 ? 2 : 4), most);
        if (ends[0].s > 0 && ends[1].s > 0) {
            double share = ends[0].misfit / (ends[0].misfit - ends[1].misfit);
            next = ends[0].s + VIC_CLAMP(share, 0.1, 0.9) * (ends[1].s - ends[0].s);
        }
        if (fabs(misfit) < enough || fabs(next / s->s - 1) < tolerance)
            break;
        s->s = next;
        VIC_TRY(settle(s, tolerance, false, error));
    }
    return VIC_OK;
}

static double worst_error(const search *s) {
    return fmax(s->noise, s->fit.peak / DEEPEST_HOLE);
}

/* Errors that negative lobes remove were the grid's, and not the data's. Each gain in depth shows
   fainter points that need them. */
static vic_status try_lobes(search *s, double tolerance, vic_error *error) {
    size_t bytes = s->fit.descent.pixels * sizeof(float);
    VIC_AUTO float *strict = vic_alloc(bytes, 1);
    if (!strict)
        return VIC_OUT_OF_MEMORY(error);
    memcpy(strict, s->fit.problem->model, bytes);
    double strict_s = s->s, strict_noise = s->noise, strict_error = worst_error(s), last = INFINITY;
    while (LOBES_GAIN * worst_error(s) > 1 && worst_error(s) < last / 2 && !is_spent(s) &&
           vic_fit_free_lobes(&s->fit, BRIGHT * s->noise)) {
        last = worst_error(s);
        s->noise = 1;
        VIC_TRY(descend_to_noise(s, error));
    }
    bool converged = s->converged;
    if (worst_error(s) < LOBES_GAIN * strict_error)
        VIC_TRY(settle(s, tolerance, true, error));
    s->has_lobes = worst_error(s) < LOBES_GAIN * strict_error;
    if (isfinite(last) && !s->has_lobes) {
        s->converged = converged;
        vic_fit_return_to(&s->fit, strict);
        s->s = strict_s;
        s->noise = strict_noise;
    }
    return VIC_OK;
}

static vic_status run_search(search *s, vic_error *error) {
    const vic_mode_settings *settings = s->settings;
    double tolerance = settings->tolerance > 0 ? settings->tolerance : TOLERANCE;
    double given = settings->prior.weight / s->usual_weight;
    bool known = s->fit.problem->noise_is_known;
    s->s = fmax(1, s->fit.peak / PEAK_PER_LEVEL);
    if (known && given == 0)
        VIC_TRY(descend_to(s, 1, error));
    if (!known || given == 0)
        VIC_TRY(descend_to_noise(s, error));

    if (given == 0 || s->noise > 1)
        VIC_TRY(settle(s, tolerance, true, error));
    const vic_prior *prior = &s->fit.descent.prior;
    if (settings->allows_lobes && prior->positive && prior->kind != VIC_PRIOR_ENTROPY && given == 0)
        VIC_TRY(try_lobes(s, tolerance, error));
    if (given > 0) {
        VIC_TRY(descend_to(s, given * s->noise, error));
        VIC_TRY(settle(s, tolerance, false, error));
    }
    if (settings->constrained && s->noise == 1)
        VIC_TRY(fit_chi_squared(s, tolerance, error));
    return vic_fit_verify(&s->fit, error);
}

static bool is_empty(const uint8_t *mask, size_t pixels) {
    for (size_t i = 0; mask && i < pixels; i++)
        if (mask[i])
            return false;
    return mask;
}

static vic_prior prior_for(const vic_problem *problem, vic_prior prior) {
    prior.positive = prior.positive && !problem->is_signed;
    if (!prior.positive) {
        prior.default_image = NULL;
        prior.total_flux = 0;
    }
    return prior;
}

vic_status vic_find_mode(const vic_problem *problem, const vic_mode_settings *settings,
                         vic_outcome *outcome, vic_mode *mode, vic_error *error) {
    vic_geometry g = problem->geometry;
    size_t pixels = vic_pixel_count(g);
    double peak = fmaxf(vic_peak(problem->residual, pixels), vic_peak(problem->model, pixels));
    *mode = (vic_mode){.prior = prior_for(problem, settings->prior)};
    bool is_doubtful = !problem->chi_squared && !problem->noise_is_known && mode->prior.positive;
    double doubt = is_doubtful ? IMAGE_NOISE_DOUBT : 1;
    double unit = outcome->noise = fmax(problem->noise / doubt, LEAST_NOISE * peak);
    double beam_area = vic_beam_area(vic_fit_beam(problem->psf, vic_doubled(g)), g);
    if (is_empty(problem->mask, pixels)) {
        outcome->stop_reason = VIC_STOP_EMPTY_MASK;
        return VIC_OK;
    }

    VIC_AUTO_PTR(vic_device) cpu = problem->device ? NULL : vic_cpu_device_create();
    vic_device *device = problem->device ? problem->device : cpu;
    if (!device)
        return VIC_OUT_OF_MEMORY(error);
    __attribute__((cleanup(end_search)))
    search s = {.settings = settings,
                .fineness = VIC_CLAMP(sqrt(beam_area / 27), 0.3, 6),
                .s = 1,
                .noise = 1,
                .withdrawn = 1,
                .scatter = INFINITY};
    s.usual_weight = usual_weight(mode->prior, s.fineness);
    double flat = FLAT_SKY / (s.fineness * s.fineness);
    VIC_TRY(vic_fit_init(&s.fit, device, problem, mode->prior, unit, flat, outcome, error));
    VIC_TRY(run_search(&s, error));

    vic_descent_round last = round_of(&s);
    mode->prior.weight = last.weight / s.noise;
    mode->prior.knee = last.knee / s.noise;
    mode->penalty = mode->prior.weight * vic_descent_penalty(&s.fit.descent, last.knee) / s.noise;
    mode->has_lobes = s.has_lobes;
    mode->prior.positive &= !s.has_lobes;
    outcome->noise *= s.noise;
    outcome->stop_reason = s.converged ? VIC_STOP_CONVERGED : VIC_STOP_NITER;
    return device->finish(device, error);
}
