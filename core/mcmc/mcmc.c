#include "mcmc/mcmc.h"

#include <unistd.h>

#include "base/clock.h"
#include "mcmc/burn_in.h"
#include "mcmc/checkpoint.h"
#include "mcmc/draws.h"
#include "prox/mode.h"

#define MODE_TOLERANCE 0.01

enum {
    USUAL_MOST_DRAWS = 4096,
    USUAL_PIXELS = 128 * 128, /* a smaller image gets more draws, */
    MOST_EXTENSION = 4,       /* by up to this factor */
    MOST_DRAWS = 1 << 18,     /* so that floats count those of all the chains */
};

typedef struct {
    vic_run *run;
    vic_mcmc_checkpoint checkpoint;
    uint32_t fingerprint;
    double saved_at;
    bool has_file; /* that is this run's */
} session;

/* It also finds the noise and a wide band's spectrum, so a run that resumes needs it too. */
static vic_status find_mode(const vic_mcmc_settings *settings, const vic_problem *problem,
                            vic_outcome *outcome, vic_error *error) {
    vic_mode_settings wanted = {
        .prior = {VIC_PRIOR_REWEIGHTED, settings->positive,
                  .dictionary = {VIC_SARA, VIC_WAVELET_LEVELS}},
        .tolerance = MODE_TOLERANCE,
    };
    vic_mode mode;
    return vic_find_mode(problem, &wanted, outcome, &mode, error);
}

static vic_status save(session *s, vic_error *error) {
    if (s->checkpoint.path)
        VIC_TRY(vic_save_run(s->run, s->checkpoint.path, s->fingerprint, error));
    s->saved_at = vic_seconds();
    s->has_file = s->checkpoint.path;
    return VIC_OK;
}

/* Between moves, the ranks agree on whether to save and whether to stop. */
static vic_status take_stock(session *s, const char *stage, double fraction, vic_error *error) {
    const vic_problem *problem = s->run->problem;
    bool stops = vic_advance(problem->progress, stage, fraction, error) != VIC_OK;
    stops = vic_any_rank(problem->ranks, stops);
    if (vic_any_rank(problem->ranks,
                     stops || vic_seconds() - s->saved_at >= s->checkpoint.interval))
        VIC_TRY(save(s, error));
    return stops ? VIC_FAIL(error, VIC_CANCELLED, "interrupted") : VIC_OK;
}

/* Enough for a verdict, and for the samples. */
static long least_draws(const vic_mcmc_settings *settings) {
    return VIC_MAX(VIC_LEAST_DRAWS, VIC_CEIL_DIV(settings->sample_count, settings->chains));
}

static long most_draws(const vic_run *run) {
    const vic_mcmc_settings *settings = run->settings;
    long asked = VIC_CEIL_DIV(settings->most_iterations, vic_draw_spacing(settings->sampler));
    long extension = VIC_CLAMP(USUAL_PIXELS / (long)run->posterior.pixels, 1, MOST_EXTENSION);
    long most = asked ? asked : USUAL_MOST_DRAWS * extension;
    return VIC_CLAMP(most, least_draws(settings), MOST_DRAWS);
}

/* Both tests improve about in proportion to the chains' length. */
static double expected_draws(const vic_run *run) {
    const vic_mcmc_settings *settings = run->settings;
    const vic_run_numbers *n = run->numbers;
    if (!n->check_count)
        return (double)most_draws(run);
    vic_mcmc_check last = n->checks[(int)n->check_count - 1];
    double factor =
        fmaxf((last.rhat - 1) / (settings->goal.rhat - 1), settings->goal.ess / last.ess);
    return fmin((double)most_draws(run),
                factor * last.iterations / vic_draw_spacing(settings->sampler));
}

static bool has_converged(const vic_run *run) {
    const vic_run_numbers *n = run->numbers;
    long draws = (long)n->draws;
    return draws >= least_draws(run->settings) && vic_moments_are_whole(draws) &&
           vic_passes(n->checks[(int)n->check_count - 1], run->settings->goal);
}

static vic_status sample(session *s, vic_error *error) {
    vic_run *run = s->run;
    vic_run_numbers *n = run->numbers;
    for (int rounds = vic_round_count(run->settings); (int)n->rounds < rounds;) {
        VIC_TRY(vic_burn_in_round(run, error));
        VIC_TRY(take_stock(s, "burning in", n->rounds / (double)rounds, error));
    }
    for (double done = 0; !has_converged(run) && (long)n->draws < most_draws(run);) {
        VIC_TRY(vic_take_draws(run, error));
        if (vic_moments_are_whole((long)n->draws))
            n->checks[(int)n->check_count++] = vic_check_draws(run);
        done = fmax(done, fmin(n->draws / expected_draws(run), 0.99));
        VIC_TRY(take_stock(s, "sampling", done, error));
    }
    return vic_advance(run->problem->progress, "sampling", 1, error);
}

static void report_convergence(const vic_run *run, vic_mcmc_check check, vic_outcome *outcome,
                               vic_findings *findings) {
    const vic_mcmc_settings *settings = run->settings;
    bool converged = vic_passes(check, settings->goal);
    outcome->stop_reason = converged ? VIC_STOP_CONVERGED : VIC_STOP_NITER;
    outcome->unconverged = !converged;
    outcome->iterations = (long)run->numbers->draws * vic_draw_spacing(settings->sampler);
    outcome->noise = run->numbers->noise;
    vic_add_figure(findings,
                   (vic_found_figure){"rhat", "RHAT", "the largest split R-hat", check.rhat, NULL});
    vic_add_figure(findings, (vic_found_figure){"ess", "ESS", "the least effective sample size",
                                                check.ess, NULL});
    if (settings->sampler == VIC_SAMPLER_PMALA)
        vic_add_figure(findings,
                       (vic_found_figure){.name = "acceptance", .value = run->numbers->acceptance});
    if (!converged)
        vic_note(run->problem->progress,
                 "the chains have not converged: R-hat reaches %.3f, and the effective sample size "
                 "falls to %.0f. The same command with a --niter above %ld goes on from here",
                 check.rhat, check.ess, outcome->iterations);
}

vic_status vic_mcmc(const vic_mcmc_settings *settings, vic_mcmc_checkpoint checkpoint,
                    const vic_problem *problem, vic_outcome *outcome, vic_findings *findings,
                    vic_mcmc_diagnostics *diagnostics, vic_error *error) {
    if (checkpoint.path && vic_any_rank(problem->ranks, vic_is_other_checkpoint(checkpoint.path))) {
        vic_note(problem->progress,
                 "%s is not mcmc's, so it is left alone and the chains are not saved",
                 checkpoint.path);
        checkpoint.path = NULL;
    }
    session s = {.checkpoint = checkpoint, .fingerprint = vic_run_fingerprint(settings, problem)};
    vic_outcome of_mode = {0};
    VIC_TRY(find_mode(settings, problem, &of_mode, error));
    if (of_mode.stop_reason == VIC_STOP_EMPTY_MASK) {
        *outcome = of_mode;
        return VIC_OK;
    }
    VIC_AUTO_PTR(vic_run) run = s.run = vic_run_create(settings, problem);
    if (!run)
        return VIC_OUT_OF_MEMORY(error);
    s.saved_at = vic_seconds();
    s.has_file = checkpoint.path && vic_resume_run(run, checkpoint.path, s.fingerprint);
    if (s.has_file)
        vic_note(problem->progress, "going on from %s", checkpoint.path);
    else
        VIC_TRY(vic_begin_burn_in(run, of_mode.noise, error));
    VIC_TRY(sample(&s, error));
    diagnostics->goal = settings->goal;
    diagnostics->last = vic_check_draws(run);
    report_convergence(run, diagnostics->last, outcome, findings);
    if (outcome->unconverged)
        VIC_TRY(save(&s, error));
    VIC_TRY(vic_report_draws(run, findings, diagnostics, error));
    if (s.has_file && !outcome->unconverged && !problem->ranks.rank)
        unlink(checkpoint.path);
    return VIC_OK;
}

vic_deconvolver vic_mcmc_traits(const vic_mcmc_settings *settings) {
    double chains = settings->chains, bases = vic_basis_count(settings->dictionary);
    /* A checkpoint is written from a copy of the state. */
    double state = (2 * VIC_BATCHES + 4) * chains + VIC_BINS + 2.0 * settings->sample_count;
    double working = chains * (20 + 6 * bases);
    return (vic_deconvolver){
        .has_likelihood = true,
        .follows_spectrum = true,
        .work = "iteration",
        .pixel_bytes = sizeof(float) * (2 * state + working),
        .pixel_seconds = 4e-4 * chains,
        .pixel_device_bytes = sizeof(float) * working,
    };
}
