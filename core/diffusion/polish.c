#include "diffusion/polish.h"

#include "diffusion/drift.h"

/* With sparse data, the solves end when one lowers chi-squared by less than this for each value. */
#define LEAST_GAIN 0.002

/* Each pixel next to a missed peak may move by this share of it. */
#define FREEDOM 0.15f

enum {
    FIRST_POLISH = 32, /* iterations */
    LONGEST_POLISH = 256,
    MOST_POLISHES = 8,
};

static void cap_uncertainty(const vic_search *s, const float *sd, float most) {
    for (size_t i = 0; i < s->chains->pixels; i++)
        s->exact->image[i] = VIC_MIN(sd[i], most);
    vic_upload(s->chains->device, s->chains->sd, s->exact->image, s->chains->pixels);
}

/* What the last solve took from chi-squared. It spends the chain's `residual` and the model. */
static double gain_of_solve(const vic_search *s) {
    const vic_chains *c = s->chains;
    vic_chains_combine(c, 1, c->residual, 1, c->residual, 1, c->left);
    vic_download(c->device, s->problem->model, c->d, c->pixels);
    const float *residuals = vic_fetch(s, c->residual), *change = s->problem->model;
    double gain = 0;
#pragma omp simd reduction(+ : gain)
    for (size_t i = 0; i < c->pixels; i++)
        gain += (double)change[i] * residuals[i];
    return gain;
}

static bool is_summit(const float *at, ptrdiff_t nx, float sign) {
    for (ptrdiff_t y = -nx; y <= nx; y += nx)
        for (int x = -1; x <= 1; x++)
            if (sign * at[y + x] > sign * *at)
                return false;
    return true;
}

/* Frees the pixels about each significant peak at which the solve had no freedom. */
static bool free_missed_sources(const vic_search *s, float *sd) {
    const vic_chains *c = s->chains;
    const uint8_t *mask = s->problem->mask;
    bool is_signed = s->settings->sky == VIC_SKY_SIGNED, has_freed = false;
    /* Errors of the data have both signs. */
    double least = fmax(VIC_NOISE_PEAK * fmax(s->left.level, 1), is_signed ? 0 : s->left.hole / 2);
    if (fmax(s->left.peak_inside, is_signed ? s->left.hole_inside : 0) <= least)
        return false;
    const float *left = vic_fetch(s, c->left);
    ptrdiff_t nx = c->nx;
    for (ptrdiff_t row = nx; row < (ptrdiff_t)c->pixels - nx; row += nx)
        for (ptrdiff_t i = row + 1; i < row + nx - 1; i++) {
            float sign = is_signed && left[i] < 0 ? -1 : 1, height = sign * left[i];
            if (height <= least || sd[i] * c->psf_norm > 1 || (mask && !mask[i]) ||
                !is_summit(left + i, nx, sign))
                continue;
            for (ptrdiff_t y = i - nx; y <= i + nx; y += nx)
                for (int x = -1; x <= 1; x++)
                    sd[y + x] = VIC_MAX(sd[y + x], FREEDOM * height);
            has_freed = true;
        }
    return has_freed;
}

/* Sparse coverage and high dynamic range converge slowly, and may need longer solves. In those no
   pixel is freer than the residual calls for, or the brightest would take every iteration. */
vic_status vic_polish(vic_search *s, float *sd, vic_error *error) {
    const vic_problem *p = s->problem;
    /* With fewer values than pixels, the residual image hides the misfit of the weak baselines. */
    bool is_sparse = p->value_count > 0 && p->value_count < (double)s->chains->pixels;
    double level = INFINITY, peak = INFINITY;
    for (int round = 0; round < MOST_POLISHES; round++) {
        int iterations = VIC_MIN(FIRST_POLISH << round, LONGEST_POLISH);
        cap_uncertainty(s, sd, (float)peak);
        VIC_TRY(vic_follow_spectrum(
            s,
            (vic_spectrum_step){.iterations = iterations, .is_settled = true, .keeps_terms = true},
            error));
        vic_chains_polish(s->chains, iterations);
        bool is_gaining = is_sparse && !vic_solves_exactly(&s->chains->solver) &&
                          iterations < LONGEST_POLISH &&
                          gain_of_solve(s) > LEAST_GAIN * p->value_count;
        VIC_TRY(vic_follow_solve(s, true, error));
        double new_peak = fmax(s->left.peak, s->left.hole);
        bool is_done = (s->left.level < VIC_EXCESS && new_peak < VIC_NOISE_PEAK) ||
                       (s->left.level > VIC_STUCK * level && new_peak > VIC_STUCK * peak);
        bool has_freed = round + 1 < MOST_POLISHES && free_missed_sources(s, sd);
        if (is_done && !is_gaining && !has_freed)
            break;
        level = s->left.level;
        peak = new_peak;
    }
    vic_upload(s->chains->device, s->chains->sd, sd, s->chains->pixels);
    vic_fetch_model(s);
    if (!p->exact_residual)
        vic_fetch_in_jy(s, p->residual, s->chains->left);
    return VIC_OK;
}
