#include "mcmc/walkers.h"

/* The Moreau envelope rounds the Laplace prior's corner over this share of its scale, which adds
   1% to its variance. */
#define ROUNDING 0.25

enum {
    POWER_ITERATIONS = 24
};

static vic_view zeros(vic_device *device, int batch, size_t count, bool *all_made) {
    vic_view view = vic_make_view(device, batch, count);
    if (view.buffer)
        vic_fill(device, batch, view, 0, count);
    *all_made &= view.buffer != NULL;
    return view;
}

bool vic_walkers_init(vic_walkers *w, vic_device *device, const vic_posterior *posterior,
                      vic_sampler sampler, int first, int count) {
    size_t pixels = posterior->pixels, coefficients = posterior->coefficients;
    int room = VIC_MAX(count, 1), nx = posterior->nx, ny = posterior->ny;
    bool is_gaussian = posterior->prior == VIC_PRIOR_GAUSSIAN;
    *w = (vic_walkers){
        .device = device,
        .psf = device->make_convolver(device, nx, ny, posterior->psf),
        .wavelets = device->make_wavelets(device, nx, ny, posterior->dictionary),
        .first = first,
        .count = count,
        .nx = nx,
        .ny = ny,
        .pixels = pixels,
        .coefficients = coefficients,
        .wall = posterior->positive ? 0 : -INFINITY,
        .is_gaussian = is_gaussian,
        .sharpness = is_gaussian ? 1 : (float)(vic_basis_count(posterior->dictionary) / ROUNDING),
        .registers = device->make_buffer(device, sizeof(double) * VIC_REGISTER_COUNT * room),
    };
    bool made = w->psf && w->wavelets && w->registers;
    w->centre = zeros(device, 1, pixels, &made);
    w->residual = zeros(device, 1, pixels, &made);
    w->step = zeros(device, 1, pixels, &made);
    w->inertia = zeros(device, 1, pixels, &made);
    w->d = zeros(device, room, pixels, &made);
    w->momentum = zeros(device, room, pixels, &made);
    w->response = zeros(device, room, pixels, &made);
    w->gradient = zeros(device, room, pixels, &made);
    w->noise = zeros(device, room, pixels, &made);
    w->origin = zeros(device, 1, coefficients, &made);
    w->weight = zeros(device, 1, coefficients, &made);
    w->c = zeros(device, room, coefficients, &made);
    w->slope = zeros(device, room, coefficients, &made);
    w->verdict = zeros(device, room, 2, &made);
    if (sampler == VIC_SAMPLER_PMALA || sampler == VIC_SAMPLER_GIBBS) {
        w->spare[0] = zeros(device, room, pixels, &made);
        w->spare[1] = zeros(device, room, pixels, &made);
        w->spare_c = zeros(device, room, coefficients, &made);
    }
    return made;
}

void vic_walkers_load(const vic_walkers *w, const vic_posterior *posterior) {
    vic_upload(w->device, w->centre, posterior->centre, w->pixels);
    vic_upload(w->device, w->residual, posterior->residual, w->pixels);
    /* The tilts act as less residual. They pass through the steps' place. */
    vic_upload(w->device, w->step, posterior->tilts, w->pixels);
    VIC_MAP(w->device, 1, w->pixels, NULL, combine, {w->residual, w->residual, w->step},
            .constants = {1, -1});
    vic_upload(w->device, w->step, posterior->steps, w->pixels);
    vic_upload(w->device, w->inertia, posterior->inertia, w->pixels);
    vic_upload(w->device, w->weight, posterior->weights, w->coefficients);
    w->device->analyse(w->device, 1, w->wavelets, w->centre, w->origin);
}

void vic_walkers_differentiate(const vic_walkers *w) {
    w->device->convolve(w->device, w->count, w->psf, VIC_NO_VIEW, w->d, w->response);
    w->device->analyse(w->device, w->count, w->wavelets, w->d, w->c);
    VIC_MAP_COEFFICIENTS(w, mcmc_slope, {w->slope, w->c, w->origin, w->weight},
                         .constants = {w->sharpness, w->is_gaussian ? INFINITY : 1});
    w->device->synthesise(w->device, w->count, w->wavelets, w->slope, w->gradient);
    VIC_MAP_PIXELS(w, mcmc_gradient, {w->gradient, w->response, w->residual});
}

void vic_walkers_sum_potential(const vic_walkers *w) {
    VIC_MAP_PIXELS(w, mcmc_misfit, {w->d, w->response, w->residual}, .sum = VIC_MISFIT_REGISTER);
    VIC_MAP_COEFFICIENTS(w, mcmc_penalty, {w->c, w->c, w->origin, w->weight},
                         .constants = {w->is_gaussian, 0}, .sum = VIC_PENALTY_REGISTER);
}

void vic_walkers_draw(const vic_walkers *w, vic_view noise, vic_random_key key) {
    VIC_MAP(w->device, w->count, w->pixels / 4, NULL, mcmc_normals, {noise}, .key = key);
}

double vic_walkers_register(const vic_walkers *w, int item, int index) {
    double value;
    w->device->download(w->device, &value, w->registers,
                        sizeof value * (item * VIC_REGISTER_COUNT + index), sizeof value);
    return value;
}

void vic_walkers_respond(const vic_walkers *w, float *image) {
    vic_upload(w->device, w->noise, image, w->pixels);
    w->device->convolve(w->device, 1, w->psf, VIC_NO_VIEW, w->noise, w->noise);
    vic_download(w->device, image, w->noise, w->pixels);
}

void vic_walkers_blur(const vic_walkers *w, int sigma, float *image) {
    vic_upload(w->device, w->noise, image, w->pixels);
    w->device->blur(w->device, 1, w->nx, w->ny, sigma, w->noise, w->gradient);
    vic_download(w->device, image, w->gradient, w->pixels);
}

double vic_walkers_stiffness(const vic_walkers *walkers, const float *scales) {
    enum {
        NORM = VIC_FIRST_FREE_REGISTER
    };
    vic_walkers one = *walkers, *w = &one;
    one.count = 1;
    vic_view v = w->noise, s = w->gradient;
    vic_upload(w->device, s, scales, w->pixels);
    vic_walkers_draw(w, v, (vic_random_key){0});
    for (int k = 0; k < POWER_ITERATIONS; k++) {
        VIC_MAP_PIXELS(w, mcmc_product, {v, v, s}, .constants = {k > 0}, .scalars = {k ? NORM : 0});
        w->device->convolve(w->device, 1, w->psf, VIC_NO_VIEW, v, v);
        VIC_MAP_PIXELS(w, mcmc_product, {v, v, s}, .sum = NORM);
    }
    return sqrt(vic_walkers_register(w, 0, NORM));
}
