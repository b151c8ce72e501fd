/* Gibbs sampling: each coefficient's precision P given the image, and then the image, which is
   Gaussian given those. That draw solves (H + Psi P Psi') x = dirty + noise by conjugate gradients,
   where the noise has that same matrix as its covariance. */
#include "mcmc/moves.h"

enum {
    CURVATURE = VIC_FIRST_FREE_REGISTER,
    SQUARES, /* of the remainder; this register and the next take turns */
    STEPS_PER_CHECK = 8,
    MOST_STEPS = 2048,
    LEAST_DEGREE = 24,
    MOST_DEGREE = 1024,
};

#define TOLERANCE 1e-7  /* on the mean square of the remainder, in steps */
#define GAIN_MARGIN 1.3 /* the series diverges at an eigenvalue beyond its range */

/* out = sqrt(H) z, by the Chebyshev series of the root. The variance that a series of degree n adds
   where H is 0 is gain / (pi n)^2, which must be small beside the prior's precision. */
static void draw_dirty_noise(const vic_walkers *w, const vic_move *move, vic_view out,
                             vic_random_key key) {
    double top = GAIN_MARGIN * move->psf_gain, unit = 4 / M_PI * sqrt(top);
    int degree = (int)VIC_CLAMP(3 * sqrt(top * move->widest), LEAST_DEGREE, MOST_DEGREE);
    vic_view newest = w->noise, older = w->spare[1];
    vic_walkers_draw(w, newest, key);
    vic_fill(w->device, w->count, older, 0, w->pixels);
    VIC_MAP_PIXELS(w, combine, {out, newest, newest}, .constants = {(float)(unit / 2), 0});
    for (int n = 1; n <= degree; n++) {
        w->device->convolve(w->device, w->count, w->psf, VIC_NO_VIEW, newest, w->response);
        VIC_MAP_PIXELS(w, mcmc_chebyshev, {newest, older, w->response, out},
                       .constants = {(float)(2 / top), n > 1 ? 2 : 1,
                                     (float)((n % 2 ? unit : -unit) / (4.0 * n * n - 1))});
    }
}

/* The matrix times an image, as the sum of the response and the gradient. */
static void apply_matrix(const vic_walkers *w, vic_view image) {
    w->device->convolve(w->device, w->count, w->psf, VIC_NO_VIEW, image, w->response);
    w->device->analyse(w->device, w->count, w->wavelets, image, w->c);
    VIC_MAP_COEFFICIENTS(w, mcmc_product, {w->c, w->c, w->spare_c});
    w->device->synthesise(w->device, w->count, w->wavelets, w->c, w->gradient);
}

static float tolerance_of(const vic_walkers *w) {
    return (float)(TOLERANCE * (double)w->pixels);
}

static void take_steps(const void *walkers) {
    const vic_walkers *w = walkers;
    vic_view remainder = w->spare[0], direction = w->spare[1];
    for (int k = 0; k < STEPS_PER_CHECK; k++) {
        int squares = SQUARES + k % 2, next = SQUARES + (k + 1) % 2;
        apply_matrix(w, direction);
        VIC_MAP_PIXELS(w, mcmc_curvature, {direction, w->response, w->gradient}, .sum = CURVATURE);
        VIC_MAP_PIXELS(
            w, mcmc_descend, {w->d, remainder, direction, w->response, w->gradient, w->step},
            .constants = {tolerance_of(w)}, .scalars = {squares, CURVATURE}, .sum = next);
        VIC_MAP_PIXELS(w, mcmc_turn, {direction, remainder, w->step}, .scalars = {next, squares});
    }
}

static bool all_solved(const vic_walkers *w) {
    for (int item = 0; item < w->count; item++)
        if ((float)vic_walkers_register(w, item, SQUARES) > tolerance_of(w))
            return false;
    return true;
}

void vic_move_gibbs(const vic_walkers *w, const vic_move *move) {
    vic_view remainder = w->spare[0], direction = w->spare[1];
    for (int k = 0; k < move->iterations; k++) {
        w->device->analyse(w->device, w->count, w->wavelets, w->d, w->c);
        VIC_MAP_COEFFICIENTS(w, mcmc_precisions, {w->spare_c, w->slope, w->c, w->origin, w->weight},
                             .constants = {w->is_gaussian}, .key = vic_key_of(w, move, k, 0));
        w->device->synthesise(w->device, w->count, w->wavelets, w->slope, w->gradient);
        draw_dirty_noise(w, move, remainder, vic_key_of(w, move, k, 1));
        VIC_MAP_PIXELS(w, combine, {remainder, remainder, w->gradient}, .constants = {1, 1});
        apply_matrix(w, w->d);
        VIC_MAP_PIXELS(w, mcmc_remainder,
                       {remainder, direction, w->response, w->gradient, w->step, w->residual},
                       .sum = SQUARES);
        for (int steps = 0; steps < MOST_STEPS && !all_solved(w); steps += STEPS_PER_CHECK)
            w->device->repeat(w->device, take_steps, w, sizeof *w);
    }
}
