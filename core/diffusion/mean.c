#include "diffusion/mean.h"

#include <stdlib.h>

#include "base/statistics.h"
#include "diffusion/drift.h"
#include "diffusion/polish.h"

/* Single precision resolves nothing fainter than this, against the dirty image's peak. */
#define LEAST_NOISE 3e-7

/* What was found under a noise level this much too low is not worth keeping. */
#define HOPELESS 3.0

/* The network has not seen the noise if the polish lowers the residual by this factor. */
#define BLINDED 3.0

/* What the chain keeps of a pixel grows as a logarithm above this, in units of the noise over the
   square of the PSF's norm, which is about the beam's area. */
#define BRIGHT 10.0f

enum {
    MOST_RAISES = 4,
    LOOK_EVERY = 3, /* steps, for another term of the spectrum */
};

void vic_found_mean_clear(vic_found_mean *found) {
    free(found->x);
    free(found->sd);
    free(found->bright);
}

/* The problem's residual is that of its model. This finds the dirty image, and starts there. */
static void start_from_model(vic_search *s, float *dirty) {
    const vic_chains *c = s->chains;
    const vic_problem *p = s->problem;
    vic_chains_upload(c, c->x, p->model, s->noise);
    vic_respond(&c->solver, 1, c->x, c->left);
    vic_fetch_in_jy(s, dirty, c->left);
    for (size_t i = 0; i < c->pixels; i++) {
        dirty[i] += p->residual[i];
        p->model[i] *= !p->mask || p->mask[i];
    }
    vic_start_afresh(s);
    vic_chains_upload(c, c->x, p->model, s->noise);
}

/* Starts again under a prior that lets the sky be negative, if the residual calls for it. */
static bool admit_absorption(vic_search *s, vic_residual_marks before) {
    if (!s->settings->finds_absorption || s->settings->sky != VIC_SKY_POSITIVE ||
        s->step <= s->settled_step ||
        !vic_shows_absorption(s->left, before, s->dirty_peak / s->noise))
        return false;
    vic_note(s->problem->progress,
             "the sky has negative features, so vicddpm went on as with --sky signed");
    s->settings->sky = VIC_SKY_SIGNED;
    vic_chains_set_sky(s->chains, VIC_SKY_SIGNED);
    s->noise = s->first_noise;
    s->raises = 0;
    vic_start_afresh(s);
    return true;
}

static bool raise_noise(vic_search *s, double factor) {
    if (s->raises == s->most_raises || !(factor > VIC_EXCESS))
        return false;
    const vic_chains *c = s->chains;
    const vic_view images[] = {c->dirty, c->x, c->sd};
    for (size_t k = 0; k < VIC_COUNT(images); k++)
        vic_chains_combine(c, 1, images[k], (float)(1 / factor), images[k], 0, images[k]);
    s->noise *= factor;
    s->left = vic_scale_marks(s->left, 1 / factor);
    s->raises++;
    vic_step_back(s);
    return true;
}

/* `*hidden` gets the noise that the visibilities show, over the level in use; 0 if unknown. */
static vic_status review_data(const vic_search *s, bool is_suspect, double *hidden,
                              vic_error *error) {
    const vic_problem *p = s->problem;
    *hidden = 0;
    vic_fetch_model(s);
    if (p->review_data)
        VIC_TRY(p->review_data(p->context, p->model, is_suspect, hidden, error));
    *hidden /= s->noise;
    return VIC_OK;
}

/* Looks for what keeps the residual above the noise: a spectrum, a fault of the data, or errors. */
static vic_status explain_residual(vic_search *s, vic_residual_marks before, vic_error *error) {
    /* Sparse coverage converges slowly and unevenly, so the level must also hold steady. */
    bool is_stuck = s->step > s->settled_step && s->left.level >= VIC_EXCESS &&
                    fabs(s->left.level - before.level) < VIC_STEADY * before.level &&
                    s->left.level > VIC_STUCK * vic_level_of(s, s->chains->residual);
    double excess = is_stuck ? vic_noise_excess(s->left) : 1;
    bool is_unexplained = s->step == LOOK_EVERY || s->terms > 1 || s->left.level >= VIC_EXCESS ||
                          fmax(s->left.peak, s->left.hole) > 2 * VIC_NOISE_PEAK;
    bool looks = excess > VIC_EXCESS || (is_unexplained && s->step % LOOK_EVERY == 0);
    VIC_TRY(vic_follow_spectrum(s, (vic_spectrum_step){.keeps_terms = !looks}, error));
    if (s->step <= s->settled_step || excess <= VIC_EXCESS ||
        (!s->bright && vic_shows_emission(s->left)))
        return VIC_OK;
    if (s->raises == 0 && s->most_raises > 0)
        VIC_TRY(review_data(s, true, &(double){0}, error));
    raise_noise(s, excess);
    return VIC_OK;
}

static vic_status take_steps(vic_search *s, vic_error *error) {
    const vic_chains *c = s->chains;
    while (s->step < s->steps) {
        long taken = s->outcome->iterations;
        VIC_TRY(vic_advance(s->problem->progress, "deconvolving",
                            (double)taken / (double)(taken + s->steps - s->step + 1), error));
        VIC_TRY(vic_widen_focus(s->chains, s->focus, &s->step, s->steps, error));
        vic_chains_observe(c, 1, 0, s->step++);
        s->outcome->iterations++;
        vic_residual_marks before = s->left;
        VIC_TRY(vic_follow_solve(s, false, error));
        if (vic_abandon_psf(s) || admit_absorption(s, before))
            continue;
        vic_chains_denoise(c, 1);
        VIC_TRY(explain_residual(s, before, error));
    }
    return VIC_OK;
}

/* A model can absorb errors and leave a clean residual image, but the visibilities still show them.
 */
static vic_status review_noise(vic_search *s, vic_error *error) {
    const vic_problem *p = s->problem;
    if (s->steps <= VIC_SETTLING_STEPS)
        return VIC_OK;
    double chi_squared = 0, hidden;
    if (p->chi_squared)
        VIC_TRY(p->chi_squared(p->context, p->model, &chi_squared, error));
    double factor = fmax(vic_noise_excess(s->left), sqrt(chi_squared) * p->noise / s->noise);
    VIC_TRY(review_data(s, factor > VIC_EXCESS, &hidden, error));
    double absorbed = vic_absorbed_excess(s->left, hidden);
    if (raise_noise(s, fmax(factor, absorbed)) && (factor > HOPELESS || absorbed > 1))
        vic_start_afresh(s);
    return VIC_OK;
}

/* Beside a very bright source the network loses sight of faint emission, and leaves it in the
   residual. So most of the polished model is held fixed, and the rest is found again. */
static vic_status set_bright_aside(vic_search *s, const float *sd, vic_error *error) {
    const vic_chains *c = s->chains;
    if (!(s->bright = VIC_NEW(float, 2 * c->pixels)))
        return VIC_OUT_OF_MEMORY(error);
    bool is_signed = s->settings->sky == VIC_SKY_SIGNED;
    float knee = BRIGHT / (c->psf_norm * c->psf_norm);
    float *kept = vic_fetch(s, c->x);
    for (size_t i = 0; i < c->pixels; i++) {
        float whole = kept[i];
        kept[i] = is_signed || whole > 0 ? knee * asinhf(whole / knee) : 0;
        s->bright[i] = (float)((whole - kept[i]) * s->noise);
        s->bright[c->pixels + i] =
            (float)(sd[i] * s->noise * fabsf(whole - kept[i]) / VIC_MAX(fabsf(whole), knee));
    }
    vic_upload(c->device, c->x, kept, c->pixels);
    vic_set_exact(s, s->exact_steps > 0);
    vic_respond(&c->solver, 1, c->x, c->dirty);
    vic_chains_combine(c, 1, c->dirty, 1, c->dirty, 1, c->left);
    vic_fetch_in_jy(s, s->problem->residual, c->dirty);
    vic_restart_chain(s);
    return VIC_OK;
}

static vic_status search(vic_search *s, vic_found_mean *found, vic_error *error) {
    const vic_chains *c = s->chains;
    while (s->step < s->steps) {
        VIC_TRY(take_steps(s, error));
        vic_download(c->device, found->x, c->x, c->pixels);
        vic_download(c->device, found->sd, c->sd, c->pixels);
        double level_seen = s->left.level;
        VIC_TRY(vic_polish(s, found->sd, error));
        if (vic_abandon_psf(s))
            continue;
        bool was_blinded =
            level_seen > BLINDED * s->left.level && s->left.peak_inside > VIC_NOISE_PEAK;
        if (!s->bright && s->steps > VIC_SETTLING_STEPS &&
            (was_blinded || vic_shows_emission(s->left)))
            VIC_TRY(set_bright_aside(s, found->sd, error));
        else
            VIC_TRY(review_noise(s, error));
    }
    return VIC_OK;
}

vic_status vic_find_mean(vic_chains *chains, vic_exact_operator *exact,
                         vic_vicddpm_settings *settings, vic_found_mean *found,
                         vic_outcome *outcome, vic_error *error) {
    const vic_problem *problem = found->problem = exact->problem;
    size_t pixels = chains->pixels;
    VIC_AUTO float *dirty = VIC_COPY(problem->residual, pixels);
    VIC_AUTO float *spectral = problem->follow_spectrum ? VIC_NEW(float, pixels) : NULL;
    VIC_AUTO float *history = VIC_NEW(float, vic_focus_floats(chains));
    found->x = VIC_NEW(float, pixels);
    found->sd = VIC_NEW(float, pixels);
    if (!dirty || (problem->follow_spectrum && !spectral) || !history || !found->x || !found->sd)
        return VIC_OUT_OF_MEMORY(error);
    *outcome = (vic_outcome){.stop_reason = VIC_STOP_STEPS};
    double peak = vic_peak(dirty, pixels), noise = fmax(problem->noise, LEAST_NOISE * peak);
    vic_search s = {.chains = chains,
                    .problem = problem,
                    .exact = exact,
                    .settings = settings,
                    .outcome = outcome,
                    .focus = {problem->mask, exact->image, history},
                    .dirty = dirty,
                    .spectral = spectral,
                    .terms = 1,
                    .dirty_peak = peak,
                    .first_noise = noise,
                    .noise = noise,
                    .drift_gain = vic_first_drift_gain(problem),
                    .most_raises = problem->noise_is_known ? 0 : MOST_RAISES,
                    .steps = settings->steps};
    vic_set_exact(&s, false);
    if (vic_peak(problem->model, pixels) > 0)
        start_from_model(&s, dirty);
    else
        vic_start_afresh(&s);
    vic_status status = search(&s, found, error);
    found->bright = s.bright;
    found->noise = outcome->noise = s.noise;
    VIC_TRY(status);
    if (isnan(vic_peak(found->sd, pixels)) ||
        !(vic_rms(problem->residual, pixels) < 2 * fmax(vic_rms(dirty, pixels), noise)))
        return VIC_FAIL(error, VIC_DIVERGED,
                        "vicddpm diverged on these data; try --deconvolver multiscale");
    return vic_advance(problem->progress, "deconvolving", 1, error);
}
