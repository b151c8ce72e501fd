#include "diffusion/spread.h"

#include <stdlib.h>

#include "base/statistics.h"
#include "diffusion/whitener.h"

/* Fitted to the shipped network on simulated problems; tests/bench/coverage_curve.py measures them.
 */
static const vic_widening on_empty_sky = {.gain = 1.2f, .echo = 1, .haze = 0.3f, .level = 0.18f};

/* The network judges a filled sky's large scales well, but for its level if the baselines are too
   long to see that. The level is then this many sd off; half as many, if the dirty image of a
   uniform sky has this share of the peak that a point of the same flux would have. */
#define FILLED_GAIN 1.3f
#define UNSEEN_LEVEL 1.15
#define HALF_SEEN 1.5e-4

/* The fit may move a pixel by its sd, and by this share of its deviation: it must be able to take
   back a source that the draw put where the mean is sure of none. */
#define SLACK 0.4f

/* No pixel is freer than the residual's peak, or the brightest would take every iteration. */
#define PEAK_PER_RMS 5

/* The fit ends once a sample's residual is within this factor of the noise, or of the mean's. */
#define MOST_MISFIT 1.25

enum {
    BROAD = 3,      /* the sigma of a Gaussian, in pixels */
    FIRST_FIT = 32, /* iterations */
    LAST_FIT = 256,
};

enum {
    MISFIT = VIC_CHAIN_FIRST_FREE,
    NOISE_SQUARES,
};

#define MAP(...) VIC_MAP(c->device, batch, c->pixels, c->registers, __VA_ARGS__)

float vic_unseen_level(const vic_problem *problem, vic_sky_prior sky) {
    if (sky != VIC_SKY_FILLED)
        return 0;
    int nx = problem->geometry.nx, ny = problem->geometry.ny;
    double sum = 0; /* of the PSF over all pairs of pixels */
    for (int y = 1 - ny; y < ny; y++) {
        const float *row = problem->psf + (size_t)(ny + y) * 2 * nx + nx;
        for (int x = 1 - nx; x < nx; x++)
            sum += (double)row[x] * (nx - abs(x)) * (ny - abs(y));
    }
    double seen = fmax(sum, 0) / pow((double)nx * ny, 2);
    return (float)(UNSEEN_LEVEL / (1 + pow(seen / HALF_SEEN, 2)));
}

vic_status vic_spread_init(vic_spread *spread, const vic_chains *chains,
                           const vic_found_mean *found, vic_sky_prior sky, vic_error *error) {
    const vic_problem *problem = found->problem;
    vic_device *device = chains->device;
    size_t pixels = chains->pixels;
    double most_rms = MOST_MISFIT * fmax(1, vic_rms(problem->residual, pixels) / found->noise);
    *spread = (vic_spread){
        .chains = chains,
        .widening = sky == VIC_SKY_FILLED
                        ? (vic_widening){FILLED_GAIN, .level = vic_unseen_level(problem, sky)}
                        : on_empty_sky,
        .mean = vic_make_view(device, 1, pixels),
        .residual = vic_make_view(device, 1, pixels),
        .sd = vic_make_view(device, 1, pixels),
        .nearby_sd = vic_make_view(device, 1, pixels),
        .whitener =
            vic_make_whitener(device, (vic_kernel){problem->psf, 2 * chains->nx, 2 * chains->ny}),
        .misfit_limit = (float)(most_rms * most_rms * (double)pixels),
    };
    VIC_AUTO float *inside = VIC_NEW(float, pixels);
    if (!inside || !spread->mean.buffer || !spread->residual.buffer || !spread->sd.buffer ||
        !spread->nearby_sd.buffer || !spread->whitener)
        return VIC_OUT_OF_MEMORY(error);
    for (size_t i = 0; i < pixels; i++)
        inside[i] = !problem->mask || problem->mask[i] ? vic_whole_sd(found, i) : 0;
    vic_upload(device, spread->sd, inside, pixels);
    device->blur(device, 1, chains->nx, chains->ny, BROAD, spread->sd, spread->nearby_sd);
    for (size_t i = 0; i < pixels; i++)
        inside[i] = problem->model[i] - (found->bright ? found->bright[i] : 0);
    vic_chains_upload(chains, spread->mean, inside, found->noise);
    vic_chains_upload(chains, spread->residual, problem->residual, found->noise);
    if (!found->bright)
        return VIC_OK;
    spread->stretch = vic_make_view(device, 1, pixels);
    if (!spread->stretch.buffer)
        return VIC_OUT_OF_MEMORY(error);
    for (size_t i = 0; i < pixels; i++)
        inside[i] = vic_whole_sd(found, i) / found->sd[i];
    vic_upload(device, spread->stretch, inside, pixels);
    return VIC_OK;
}

/* From here on x is the deviation, and sd the freedom that the fit has. */
static void widen(const vic_spread *spread, int batch, vic_random_key haze_key,
                  vic_random_key level_key) {
    const vic_chains *c = spread->chains;
    vic_widening w = spread->widening;
    vic_view moved = c->left, smooth_noise = c->residual;
    float per_smooth_rms = 2 * sqrtf((float)M_PI) * BROAD;
    c->device->blur(c->device, batch, c->nx, c->ny, BROAD, c->x, moved);
    MAP(sample_white, {c->noisy}, .key = haze_key);
    c->device->blur(c->device, batch, c->nx, c->ny, BROAD, c->noisy, smooth_noise);
    MAP(sample_widen, {c->x, c->sd, spread->sd, moved, spread->nearby_sd, smooth_noise},
        .constants = {w.gain, w.echo, w.haze * per_smooth_rms, w.level, SLACK}, .key = level_key);
}

/* Into `noisy`. */
static void draw_noise(const vic_spread *spread, int batch, vic_random_key key) {
    const vic_chains *c = spread->chains;
    MAP(sample_white, {c->noisy}, .key = key);
    c->device->convolve(c->device, batch, spread->whitener, VIC_NO_VIEW, c->noisy, c->noisy);
    vic_respond(&c->solver, batch, c->noisy, c->noisy);
    MAP(combine, {c->noisy, c->noisy, c->noisy}, .constants = {1, 0}, .sum = NOISE_SQUARES);
}

static bool any_misfits(const vic_chains *c, int batch, float limit) {
    for (int item = 0; item < batch; item++) {
        double misfit;
        c->device->download(c->device, &misfit, c->registers,
                            ((size_t)item * VIC_REGISTER_COUNT + MISFIT) * sizeof misfit,
                            sizeof misfit);
        if ((float)misfit > limit)
            return true;
    }
    return false;
}

/* Every sample gets the first solve. Each later one leaves alone those that already fit, so that
   none depends on the others in its batch. */
static void fit_to_noise(const vic_spread *spread, int batch) {
    const vic_chains *c = spread->chains;
    vic_view rhs = c->solver.remainder;
    for (int iterations = FIRST_FIT; iterations <= LAST_FIT; iterations *= 2) {
        float limit = iterations == FIRST_FIT ? -1 : spread->misfit_limit;
        vic_respond(&c->solver, batch, c->x, rhs);
        MAP(combine, {c->left, spread->residual, rhs}, .constants = {1, -1}, .sum = MISFIT);
        if (!any_misfits(c, batch, limit))
            return;
        MAP(sample_pose, {rhs, c->s, c->noisy, c->sd}, .constants = {limit, PEAK_PER_RMS},
            .scalars = {MISFIT, NOISE_SQUARES});
        vic_solve(&c->solver, batch, iterations, c->s, rhs, c->d, c->left);
        vic_chains_combine(c, batch, c->x, 1, c->x, 1, c->d);
    }
}

void vic_spread_draws(const vic_spread *spread, int batch, vic_random_key key) {
    const vic_chains *c = spread->chains;
    vic_chains_combine(c, batch, c->x, 1, c->x, -1, spread->mean);
    if (spread->stretch.buffer)
        MAP(step_confine, {c->x, c->x, spread->stretch});
    widen(spread, batch, key, (vic_random_key){key.seed, key.chain, key.step + 1});
    draw_noise(spread, batch, (vic_random_key){key.seed, key.chain, key.step + 2});
    fit_to_noise(spread, batch);
    vic_chains_combine(c, batch, c->x, 1, c->x, 1, spread->mean);
}
