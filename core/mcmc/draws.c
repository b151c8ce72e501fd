#include "mcmc/draws.h"

#include <string.h>

#include "base/statistics.h"

enum {
    PIECE = 1024 /* pixels, whose histograms stay in cache over all the chains */
};

int vic_draw_spacing(vic_sampler sampler) {
    static const int spacings[] = {
        [VIC_SAMPLER_KINETIC] = 2 * VIC_KINETIC_CYCLE,
        [VIC_SAMPLER_PMALA] = 64,
        [VIC_SAMPLER_MYULA] = 64,
        [VIC_SAMPLER_SKROCK] = 4,
        [VIC_SAMPLER_GIBBS] = 1,
    };
    return spacings[sampler];
}

static void tally_chain(const vic_run *run, int chain, long draw, double potential) {
    size_t pixels = run->posterior.pixels;
    const float *d = run->deviations + chain * pixels;
    const float watched[] = {
        [VIC_TRACE_POTENTIAL] = (float)(potential - run->numbers->usual_potential),
        [VIC_TRACE_FLUX] = (float)vic_sum(d, pixels),
    };
    vic_moments_add(&run->pixel_moments, chain, draw, d);
    vic_moments_add(&run->trace_moments, chain, draw, watched);
    vic_thinned_add(&run->traces, chain, draw, watched);
    if (run->samples.kept)
        vic_thinned_add(&run->samples, chain, draw, d);
}

vic_status vic_take_draws(vic_run *run, vic_error *error) {
    vic_sampler sampler = run->settings->sampler;
    vic_run_numbers *n = run->numbers;
    int chains = run->settings->chains, spacing = vic_draw_spacing(sampler);
    size_t pixels = run->posterior.pixels;
    long draw = (long)n->draws;
    double potentials[VIC_MAX_CHAINS];
    VIC_TRY(vic_move_chains(run, sampler, false, draw * spacing, spacing, potentials, error));
    if (!draw)
        n->usual_potential = (float)potentials[0];
    n->draws++;
    if (sampler == VIC_SAMPLER_PMALA) {
        double accepted = vic_ensemble_acceptance(run->ensemble) / (chains * spacing);
        n->acceptance += (float)(accepted - n->acceptance) / n->draws;
    }
    vic_ensemble_get(run->ensemble, VIC_DEVIATIONS, run->deviations);
#pragma omp parallel if (pixels > PIECE)
    {
#pragma omp for nowait
        for (int chain = 0; chain < chains; chain++)
            tally_chain(run, chain, draw, potentials[chain]);
#pragma omp for
        for (size_t begin = 0; begin < pixels; begin += PIECE)
            for (int chain = 0; chain < chains; chain++)
                vic_histograms_add(&run->histograms, run->deviations + chain * pixels, begin,
                                   VIC_MIN(begin + PIECE, pixels));
    }
    return VIC_OK;
}

vic_mcmc_check vic_check_draws(const vic_run *run) {
    long draws = (long)run->numbers->draws;
    size_t pixels = run->posterior.pixels;
    double rhat = 1, ess = INFINITY;
#pragma omp parallel for reduction(max : rhat) reduction(min : ess) if (pixels > PIECE)
    for (size_t i = 0; i < pixels + VIC_TRACE_COUNT; i++) {
        vic_marginal s = i < pixels ? vic_moments_of(&run->pixel_moments, draws, i)
                                    : vic_moments_of(&run->trace_moments, draws, i - pixels);
        rhat = fmax(rhat, s.rhat);
        ess = fmin(ess, s.ess);
    }
    return (vic_mcmc_check){(float)(draws * vic_draw_spacing(run->settings->sampler)), (float)rhat,
                            (float)ess};
}

/* In Jy. */
static float quantile_of(const vic_run *run, size_t pixel, double fraction) {
    const vic_posterior *p = &run->posterior;
    double centre = p->centre[pixel], least = p->positive ? -centre : -INFINITY;
    double deviation = vic_histogram_quantile(&run->histograms, pixel, fraction, least);
    return (float)(run->numbers->noise * (centre + (vic_is_free(p, pixel) ? deviation : 0)));
}

/* `mean` gets that of the deviations. */
static vic_status report_pixels(const vic_run *run, float *mean, vic_findings *findings,
                                vic_error *error) {
    const vic_posterior *p = &run->posterior;
    float *std = vic_add_map(findings, "std", "Jy/pixel", 1, p->pixels);
    float *lower = vic_add_map(findings, "lower", "Jy/pixel", 1, p->pixels);
    float *upper = vic_add_map(findings, "upper", "Jy/pixel", 1, p->pixels);
    float *ess = vic_add_map(findings, "ess", "", 1, p->pixels);
    if (!std || !lower || !upper || !ess)
        return VIC_OUT_OF_MEMORY(error);
    double tail = (1 - run->settings->credible_level) / 2, noise = run->numbers->noise;
#pragma omp parallel for if (p->pixels > PIECE)
    for (size_t i = 0; i < p->pixels; i++) {
        vic_marginal s = vic_moments_of(&run->pixel_moments, (long)run->numbers->draws, i);
        mean[i] = (float)s.mean;
        std[i] = (float)(noise * s.sd);
        ess[i] = (float)s.ess;
        lower[i] = quantile_of(run, i, tail);
        upper[i] = quantile_of(run, i, 1 - tail);
    }
    return VIC_OK;
}

/* The chains take turns, and each one's samples span its whole length. */
static vic_status report_samples(const vic_run *run, vic_findings *findings, vic_error *error) {
    const vic_posterior *p = &run->posterior;
    int count = run->settings->sample_count, chains = run->settings->chains;
    float *sample = vic_add_map(findings, "samples", "Jy/pixel", count, p->pixels);
    if (!sample)
        return VIC_OUT_OF_MEMORY(error);
    long length = vic_thinned_length(&run->samples, (long)run->numbers->draws);
    for (int k = 0; k < count; k++, sample += p->pixels) {
        long place = k / chains * length / VIC_CEIL_DIV(count, chains);
        const float *d = vic_thinned_draw(&run->samples, k % chains, place);
        for (size_t i = 0; i < p->pixels; i++)
            sample[i] = run->numbers->noise * (p->centre[i] + d[i]);
    }
    return VIC_OK;
}

/* x' H x / 2 - dirty' x, where dirty = residual + H x, and the prior's part. */
static double potential_at_centre(const vic_run *run, float *scratch) {
    const vic_posterior *p = &run->posterior;
    const vic_walkers *w = vic_ensemble_walkers(run->ensemble);
    double sum = 0;
    memcpy(scratch, p->centre, p->pixels * sizeof *scratch);
    vic_walkers_respond(w, scratch);
    for (size_t i = 0; i < p->pixels; i++)
        sum -= p->centre[i] * (0.5 * scratch[i] + p->residual[i] - p->tilts[i]);
    vic_download(w->device, scratch, w->origin, p->coefficients);
    for (size_t i = 0; i < p->coefficients; i++) {
        double size = (double)p->weights[i] * fabsf(scratch[i]);
        sum += p->prior == VIC_PRIOR_GAUSSIAN ? size * size / 2 : size;
    }
    return sum;
}

static void report_traces(const vic_run *run, float *scratch, vic_findings *findings,
                          vic_mcmc_diagnostics *d) {
    const vic_run_numbers *n = run->numbers;
    long draws = (long)n->draws;
    d->chains = run->settings->chains;
    d->length = vic_thinned_length(&run->traces, draws);
    d->spacing =
        (double)vic_thinned_spacing(&run->traces, draws) * vic_draw_spacing(run->settings->sampler);
    d->check_count = (int)n->check_count;
    memcpy(d->checks, n->checks, sizeof d->checks);

    vic_marginal potential = vic_moments_of(&run->trace_moments, draws, VIC_TRACE_POTENTIAL);
    double centre_flux = vic_sum(run->posterior.centre, run->posterior.pixels);
    double mean_potential = potential_at_centre(run, scratch) + n->usual_potential + potential.mean;
    size_t count = 0;
    for (int chain = 0; chain < d->chains; chain++)
        for (int k = 0; k < d->length; k++) {
            const float *kept = vic_thinned_draw(&run->traces, chain, k);
            scratch[count++] = d->traces[VIC_TRACE_POTENTIAL][chain][k] =
                (float)(kept[VIC_TRACE_POTENTIAL] - potential.mean);
            d->traces[VIC_TRACE_FLUX][chain][k] =
                (float)(n->noise * (centre_flux + kept[VIC_TRACE_FLUX]));
        }
    double level = run->settings->credible_level;
    const vic_found_figure figures[] = {
        {"credible_level", "CREDLEV", "of the intervals and of HPDGAMMA", level, NULL},
        {"hpd_threshold", "HPDGAMMA", "U at the edge of the credible region",
         mean_potential + vic_quantile(scratch, count, level), NULL},
        {"mean_potential", NULL, NULL, mean_potential, NULL},
    };
    for (size_t k = 0; k < VIC_COUNT(figures); k++)
        vic_add_figure(findings, figures[k]);
}

vic_status vic_report_draws(const vic_run *run, vic_findings *findings,
                            vic_mcmc_diagnostics *diagnostics, vic_error *error) {
    VIC_AUTO float *scratch =
        VIC_NEW(float, VIC_MAX(run->posterior.coefficients, VIC_MAX_CHAINS * VIC_TRACE_LENGTH));
    if (!scratch)
        return VIC_OUT_OF_MEMORY(error);
    report_traces(run, scratch, findings, diagnostics);
    VIC_TRY(report_pixels(run, scratch, findings, error));
    if (run->settings->sample_count)
        VIC_TRY(report_samples(run, findings, error));
    return vic_set_model(run, scratch, error);
}
